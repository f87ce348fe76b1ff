"""A Keras model as a flat list of calls, with nested models opened up, so that a part of it can be run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import keras

SOURCE, FED = 0, 1


@dataclass(frozen=True)
class Slot:
    """Stands for one tensor of the graph."""

    number: int


@dataclass(frozen=True, eq=False)
class Call:
    operation: Any  # a layer, or one of `keras.ops`
    arguments: tuple[tuple[Any, ...], dict[str, Any]]  # with slots in place of tensors
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    shapes: tuple[tuple[int | None, ...], ...]  # of the outputs

    def filled(self, values: dict[int, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return _replaced(self.arguments, Slot, lambda slot: values[slot.number])


class Graph:
    """A model that is no graph of layers, such as a subclass with its own `call`, is a single call."""

    def __init__(self, model: keras.Model) -> None:
        self.calls: list[Call] = []
        self._numbers = count(FED + 1)
        if inner := _functional(model):
            self.dtypes = [tensor.dtype for tensor in inner.inputs]
            (self.output,) = self._open(inner, [SOURCE, FED])
        else:
            self.dtypes, self.output = ["int32", "int32"], next(self._numbers)
            arguments = ((Slot(SOURCE), Slot(FED)),)
            self.calls.append(Call(model, (arguments, {}), (SOURCE, FED), (self.output,), ()))

    def _open(self, model: keras.Model, inputs: list[int]) -> list[int]:
        slots = {id(tensor): slot for tensor, slot in zip(model.inputs, inputs, strict=False)}

        def slot_of(tensor: keras.KerasTensor) -> int:
            if id(tensor) not in slots:
                operation, node_index, _ = tensor._keras_history
                node = operation._inbound_nodes[node_index]
                given = [slot_of(each) for each in node.input_tensors]
                if (inner := _functional(operation)) and _plainly_called(node, inner):
                    outputs = self._open(inner, given)
                else:
                    arguments = (tuple(node.arguments.args), dict(node.arguments.kwargs))
                    arguments = _replaced(arguments, keras.KerasTensor, lambda each: Slot(slots[id(each)]))
                    outputs = [next(self._numbers) for _ in node.outputs]
                    shapes = tuple(each.shape for each in node.outputs)
                    self.calls.append(Call(operation, arguments, tuple(given), tuple(outputs), shapes))
                slots.update(zip(map(id, node.outputs), outputs, strict=True))
            return slots[id(tensor)]

        return [slot_of(tensor) for tensor in model.outputs]


def _functional(operation: Any) -> keras.Model | None:
    if type(operation) is keras.Sequential:
        return operation._functional
    return operation if type(operation).__name__ == "Functional" else None


def _plainly_called(node: Any, inner: keras.Model) -> bool:
    given = [(each.dtype, len(each.shape)) for each in node.input_tensors]
    return given == [(each.dtype, len(each.shape)) for each in inner.inputs]


def _replaced(nest: Any, kind: type, replace: Any) -> Any:
    if isinstance(nest, kind):
        return replace(nest)
    if isinstance(nest, dict):
        return {name: _replaced(part, kind, replace) for name, part in nest.items()}
    if isinstance(nest, list | tuple):
        return (list if isinstance(nest, list) else tuple)(_replaced(part, kind, replace) for part in nest)
    return nest


def named_layers(layer: keras.Layer, path: str = "") -> Iterator[tuple[str, keras.Layer]]:
    """The layer and all those within it, each with a path. A cell shares its recurrent layer's."""
    yield path, layer
    if isinstance(layer, keras.layers.Bidirectional):
        children = {"forward": layer.forward_layer, "backward": layer.backward_layer}
    elif isinstance(layer, keras.layers.RNN):
        children = {"": layer.cell}
    elif isinstance(layer, keras.Sequential):
        children = steady_names(layer.layers)
    else:
        children = steady_names(layer._flatten_layers(include_self=False, recursive=False))
    for name, child in children.items():
        yield from named_layers(child, f"{path}/{name}".strip("/"))


def steady_names(things: Iterable[Any]) -> dict[str, Any]:
    """Keras numbers what has no name by all that it has ever built, so here they are numbered afresh."""
    named, seen = {}, Counter[str]()
    for thing in things:
        name, stem = thing.name, re.sub(r"_\d+$", "", thing.name)
        if stem.replace("_", "") == type(thing).__name__.lower().replace("_", "") or name in named:
            seen[stem] += 1
            name = f"{stem}_{seen[stem]}"
        named[name] = thing
    return named
