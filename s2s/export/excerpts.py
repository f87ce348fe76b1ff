"""Cutting definitions out of the lab's own source, with whatever they use, so that none is written twice.

Files are only read, so nothing here loads TensorFlow.
"""

import ast
import inspect
import re
import symtable
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

PACKAGE = Path(__file__).parents[1]


class Excerpt(NamedTuple):
    module: str
    line: int
    text: str


def literal(value: Any) -> str:
    """Python for a plain value. Whatever its text holds, that stays text."""
    text = repr(value)
    if ast.literal_eval(text) != value:
        raise ValueError(f"{text} is not a plain value")
    if len(text) > 85 and isinstance(value, dict | list | tuple):
        items = (
            [f"{k!r}: {v!r}," for k, v in value.items()]
            if isinstance(value, dict)
            else map("{!r},".format, value)
        )
        lines = ["   "]
        for item in items:
            if len(lines[-1] + item) > 100:
                lines.append("   ")
            lines[-1] += f" {item}"
        return "\n".join((text[0], *lines, text[-1]))
    return text


def globals_in(text: str) -> list[str]:
    """The names that this code looks up outside itself."""

    def within(table: symtable.SymbolTable) -> Iterator[str]:
        yield from (
            each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced()
        )
        for child in table.get_children():
            yield from within(child)

    return list(dict.fromkeys(within(symtable.symtable(text, "<export>", "exec"))))


def lines_of(node: ast.stmt) -> slice:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return slice(first - 1, node.end_lineno)


def chosen(text: str, variants: Mapping[str, bool]) -> str:
    """Each `if NAME:` or `if not NAME:` on one of the variants, replaced by the branch that applies."""
    while True:
        tests = (
            (node, ast.unparse(node.test)) for node in ast.walk(ast.parse(text)) if isinstance(node, ast.If)
        )
        node, test = next(((n, t) for n, t in tests if t.removeprefix("not ") in variants), (None, ""))
        if node is None:
            return text
        lines, end = text.split("\n"), node.body[-1].end_lineno
        if variants[test.removeprefix("not ")] != test.startswith("not "):
            kept = [line[4:] for line in lines[node.lineno : end]]
        else:
            rest = "\n".join(lines[end : node.end_lineno]).lstrip("\n").split("\n")
            is_elif = rest[0].lstrip().startswith("elif")
            kept = (
                [rest[0].replace("elif", "if", 1), *rest[1:]] if is_elif else [each[4:] for each in rest[1:]]
            )
        lines[lines_of(node)] = kept
        text = "\n".join(lines)


def _unannotated(text: str) -> str:
    """A function without its types, which would draw in more of the lab."""
    (node,), lines = ast.parse(text).body, text.rstrip().split("\n")
    if isinstance(node, ast.FunctionDef):
        for each in ast.walk(node.args):
            if isinstance(each, ast.arg):
                each.annotation = None
        last = next(n for n in range(node.lineno, len(lines) + 1) if lines[n - 1].endswith(":"))
        lines[node.lineno - 1 : last] = [f"def {node.name}({ast.unparse(node.args)}):"]
    return "\n".join(lines)


@cache
def _definitions(text: str) -> dict[str, tuple[ast.stmt, str]]:
    """Each name at the top of a file, with its statement and that statement's text."""
    found: dict[str, tuple[ast.stmt, str]] = {}
    lines = text.split("\n")
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                start = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
                found[alias.asname or alias.name.split(".")[0]] = node, f"{start}import {ast.unparse(alias)}"
            continue
        span = lines_of(node)
        first = span.start
        while first and lines[first - 1].startswith("#"):
            first -= 1
        own = symtable.symtable(ast.unparse(node), "<export>", "exec").get_symbols()
        whole = _unannotated("\n".join(lines[first : span.stop]))
        found |= {each.get_name(): (node, whole) for each in own if each.is_assigned()}
    return found


@cache
def source_of(module: str) -> str:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8")


class Excerpts:
    """Hands out each definition once, so that one piece of code can follow another."""

    def __init__(self, edited: Mapping[str, str]) -> None:
        self._edited = edited  # by module, in place of its file
        self._taken: dict[str, str] = {}
        self._new: list[Excerpt] = []

    def need(self, module: str, names: Iterable[str]) -> None:
        definitions = _definitions(self._edited.get(module) or source_of(module))
        for name in filter(definitions.__contains__, names):
            node, text = definitions[name]
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("s2s"):
                self.need(node.module or "", [name])
            elif name not in self._taken:
                is_new, self._taken[name] = text not in self._taken.values(), text
                self.need(module, globals_in(text))
                if is_new and not isinstance(node, ast.Import | ast.ImportFrom):
                    self._new.append(Excerpt(module, node.lineno, text))
            elif self._taken[name] != text:
                raise AssertionError(f"An export would hold two things named {name}.")

    def flat_class(
        self, name: str, instance: object, wanted: Iterable[str], instead: Mapping[str, str]
    ) -> str:
        """One class with no parents: the wanted attributes of `instance`, and those that they use."""
        values: dict[str, str] = {}
        methods: dict[str, str] = {}
        queue = list(wanted)
        for attribute in queue:
            if attribute in values | methods:
                continue
            if not inspect.ismethod(value := getattr(instance, attribute)):
                values[attribute] = f"{attribute} = {literal(value)}"
                continue
            text = instead.get(attribute) or textwrap.dedent(inspect.getsource(value))
            text = methods[attribute] = _unannotated(text)
            assert "super()" not in text, f"{attribute} cannot be exported without its parent's."
            self.need(value.__module__, globals_in(text))
            queue += re.findall(r"\bself\.(\w+)", text)
        body = "\n\n".join(filter(None, ("\n".join(values.values()), *methods.values())))
        return f"class {name}:\n{textwrap.indent(body, '    ')}"

    def imports(self) -> str:
        lines = sorted(text for text in self._taken.values() if text.startswith(("import ", "from ")))
        return "\n".join(sorted(lines, key=lambda line: line.startswith("from ")))

    def take(self) -> str:
        """What has been needed since the last time: each file's part, in that file's order."""
        new, self._new = self._new, []
        ends = {each.module: n for n, each in enumerate(new)}  # a file comes after those that it uses
        texts = [each.text for each in sorted(new, key=lambda each: (ends[each.module], each.line))]
        alike = groupby(texts, lambda text: bool(re.search("^(def|class) ", text, re.M)))
        return "\n\n\n".join(("\n\n\n" if is_block else "\n").join(some) for is_block, some in alike)
