"""A user's model or task as text that can share one file with other code."""

import ast
import builtins
import inspect
import symtable
import sys
import textwrap
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from s2s.errors import Refusal
from s2s.export.excerpts import globals_in, lines_of, literal
from s2s.user_code import Code


def text_of(code: Code) -> str:
    """Without what runs only as `__main__`, which the lab never ran either."""
    text = code.text if code.path else _written_out(code)
    lines, tree = text.split("\n"), ast.parse(text)
    for node in reversed(tree.body):
        if isinstance(node, ast.If) and {"__name__", "==", "'__main__'"} == {*ast.unparse(node.test).split()}:
            lines[lines_of(node)] = map(ast.unparse, node.orelse)
    for each in ast.walk(tree):
        if any(origin.split(".")[0] == "s2s" for origin in _imported(each).values()):
            raise Refusal(
                f"{code.name} imports s2s, which an export must do without: copy what it uses into it."
            )
    return "\n".join(lines).strip()


def _written_out(code: Code) -> str:
    """Functions from a notebook, after the imports, constants and other functions that they use."""
    parts: dict[str, str] = {}

    def add(name: str, value: Any, home: str) -> None:
        if name in parts:
            return
        parts[name] = ""
        module, own_name = getattr(value, "__module__", ""), getattr(value, "__name__", "")
        if isinstance(value, ModuleType):
            text = f"import {own_name}" + f" as {name}" * (name != own_name)
        elif not callable(value):
            text = f"{name} = {literal(value)}"
        elif module != home and getattr(sys.modules.get(module), own_name, None) is value:
            text = f"from {module} import {own_name}" + f" as {name}" * (name != own_name)
        elif name != own_name:
            add(own_name, value, home)
            text = f"{name} = {own_name}"
        else:
            if not name.isidentifier() or inspect.ismethod(value):
                raise TypeError(name)
            text = textwrap.dedent(inspect.getsource(value)).strip()
            seen = vars(sys.modules[module]) if inspect.isclass(value) else _visible_to(inspect.unwrap(value))
            for used in globals_in(text):
                if used in seen or used not in vars(builtins):
                    add(used, seen[used], module)
        del parts[name]
        parts[name] = text  # after all that it uses

    try:
        for name, function in code.functions:
            add(name, function, function.__module__)
    except OSError, TypeError, ValueError, SyntaxError, LookupError, AttributeError:
        cause = next((name for name in reversed(parts) if not parts[name]), "it")
        raise Refusal(
            f"{code.name} cannot be exported, since the source of {cause} "
            "cannot be written out: put the code in a .py file, and train from that."
        ) from None
    return "\n\n\n".join(sorted(parts.values(), key=lambda text: not text.startswith(("import ", "from "))))


def _visible_to(function: Any) -> dict[str, Any]:
    return function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)


def _imported(node: ast.AST) -> dict[str, str]:
    if isinstance(node, ast.ImportFrom):
        return {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    if isinstance(node, ast.Import):
        tops = {each: each.name.split(".")[0] for each in node.names}
        return {each.asname or top: each.name if each.asname else top for each, top in tops.items()}
    return {}


def _bound(text: str) -> dict[str, object]:
    """The names that this code sets. Two that import the same thing have equal values."""
    symbols = symtable.symtable(text, "<export>", "exec").get_symbols()
    imports = {name: origin for node in ast.parse(text).body for name, origin in _imported(node).items()}
    own = (each for each in symbols if each.is_assigned() or each.is_imported())
    return {(name := each.get_name()): object() if each.is_assigned() else imports.get(name) for each in own}


def clashes(text: str, earlier: str) -> dict[str, str]:
    """A new name for each that `text` would take from the code before it."""
    own, taken, new = _bound(text), _bound(earlier), {}
    for name in own:
        if taken.get(name, own[name]) != own[name]:
            new[name] = name
            while new[name] in own | taken:
                new[name] += "_"
    return new


def renamed(text: str, names: Mapping[str, str]) -> str:
    """Only the statements that use one of these names are written again."""
    lines = text.split("\n")
    for node in reversed(ast.parse(text).body):
        before = ast.unparse(node)
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.name = names.get(node.name, node.name)
        _rename(node, names)
        if ast.unparse(node) != before:
            lines[lines_of(node)] = [ast.unparse(node)]
    return "\n".join(lines)


def _rename(node: ast.AST, names: Mapping[str, str]) -> None:
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        names = {old: new for old, new in names.items() if old not in parameters}
    elif isinstance(node, ast.Name):
        node.id = names.get(node.id, node.id)
    elif isinstance(node, ast.alias):
        node.asname = names.get(node.asname or node.name, node.asname)
    elif isinstance(node, ast.Global):
        node.names = [names.get(name, name) for name in node.names]
    for child in ast.iter_child_nodes(node):
        _rename(child, names)
