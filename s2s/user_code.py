"""Code from whoever started the lab: a file, or functions from a notebook. Never a visitor's."""

import ast
import inspect
import linecache
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from s2s.errors import Refusal

Functions = tuple[tuple[str, Callable[..., Any]], ...]


@dataclass(frozen=True)
class Code:
    name: str  # "mine.py", or "build()" for a function
    text: str  # as it was when first read; empty if Python cannot find a function's
    path: str = ""
    functions: Functions = ()

    @classmethod
    def of_file(cls, path: Path) -> Code:
        try:
            return cls(path.name, path.read_text("utf-8-sig"), str(path.resolve()))
        except OSError, UnicodeError:
            raise Refusal(f"{path} cannot be read: there is no such file, or it is not UTF-8 text.") from None

    @classmethod
    def of_functions(cls, **functions: Callable[..., Any]) -> Code:
        text, last = "", [*functions.values()][-1]
        with suppress(OSError, TypeError):
            text = "\n\n".join(map(inspect.getsource, functions.values()))
        name = re.sub(r"\W", "", getattr(last, "__name__", "function"))
        return cls(f"{name}()", text, functions=tuple(functions.items()))

    @cached_property
    def tree(self) -> ast.Module:
        with self.blamed():
            return ast.parse(self.text if self.path else "", self.path)

    @property
    def summary(self) -> str:
        return (ast.get_docstring(self.tree) or "").partition("\n")[0]

    def parameters(self, function: str) -> dict[str, Any]:
        """Each name with its default, or None. A file is only read for this, and not run."""
        if self.functions:
            taken = inspect.signature(self.function(function)).parameters.values()
            named = (p for p in taken if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))
            return {p.name: None if p.default is p.empty else p.default for p in named}
        for node in reversed(self.tree.body):
            if isinstance(node, ast.FunctionDef) and node.name == function:
                names = [each.arg for each in (*node.args.args, *node.args.kwonlyargs)]
                defaults = [*[None] * len(names), *node.args.defaults, *node.args.kw_defaults][-len(names) :]
                return {
                    n: getattr(default, "value", None) for n, default in zip(names, defaults, strict=False)
                }
        raise self._lacks(function)

    def function(self, name: str) -> Callable[..., Any]:
        """This runs the file, once."""
        if not callable(found := self._names.get(name)):
            raise self._lacks(name)
        return found

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turns an exception into a refusal that shows the user's own line."""
        try:
            yield
        except Refusal:
            raise
        except (Exception, SystemExit) as error:
            raise Refusal(self._account_of(error)) from error

    @cached_property
    def _names(self) -> dict[str, Any]:
        if self.functions:
            return dict(self.functions)
        module = ModuleType(f"s2s_user_code_{id(self)}")
        module.__file__, sys.modules[module.__name__] = self.path, module  # dataclasses look it up there
        with self.blamed():
            exec(compile(self.tree, self.path, "exec"), vars(module))
        return vars(module)

    def _lacks(self, function: str) -> Refusal:
        return Refusal(f"{self.name} must define a function named {function}: see docs/own-code.md.")

    def _account_of(self, error: BaseException) -> str:
        files = {self.path, *(f.__code__.co_filename for _, f in self.functions if hasattr(f, "__code__"))}
        places = [(each.filename, each.lineno or 1) for each in traceback.extract_tb(error.__traceback__)]
        said = str(error)
        if isinstance(error, SyntaxError):
            said, places = error.msg, [*places, (error.filename or "", error.lineno or 1)]
        # Keras puts the cause in bold among much else, and TensorFlow puts it last.
        bold = re.findall("\x1b\\[1m([^\x1b]*)", said)
        said = bold[-1] if bold else said.strip().rpartition("\n\n")[2].partition("[[{{node")[0]
        cause = f"{type(error).__name__}: {' '.join(said.split())[:400]}"
        for file, number in reversed(places):
            if file in files:
                line = (
                    self.text.split("\n")[number - 1 : number]
                    if self.path
                    else [linecache.getline(file, number)]
                )
                return f"{self.name}, line {number}, `{''.join(line).strip()}`: {cause}"
        return f"{self.name} failed with {cause}"
