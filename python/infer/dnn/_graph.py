"""A prototxt as OpenCV sees it: by layers, each of which has a value of its own."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import compress

import infer
from infer import _core


@dataclass(frozen=True)
class Node:
    """A layer of the prototxt, with its blobs renamed so that none is written twice."""

    name: str
    type: str
    bottoms: list[str]
    tops: list[str]
    params: _core.Params


@dataclass(frozen=True)
class Entry:
    """One of OpenCV's layers."""

    name: str
    node: int
    results: list[str]


class Graph:
    def __init__(self, model: _core.Model) -> None:
        self._model = model
        self.nodes: list[Node] = []
        self.entries: list[Entry] = []  # A layer's id is its index plus 1.
        self.inputs: list[str] = []
        latest: dict[str, str] = {}
        seen: Counter[str] = Counter()
        for index, (name, kind, bottoms, written, params) in enumerate(model.layers()):
            bottoms = [latest.get(bottom, bottom) for bottom in bottoms]
            tops = [f"{top}#{index}" if top in latest else top for top in written]
            latest.update(zip(written, tops, strict=True))
            self.nodes.append(Node(name, kind, bottoms, tops, params))
            if kind == "Input":
                self.inputs += tops
            elif kind == "Convolution":
                self.entries += [Entry(old, index, [latest[old]]) for old in written]
            else:
                # A Silence passes its bottoms through.
                unique = f"{name}_{seen[name]}" if seen[name] else name
                self.entries.append(Entry(unique, index, tops or bottoms))
            seen[name] += 1

    def declared_shape(self) -> list[int]:
        """Of the first input. Empty if the prototxt has none."""
        inputs = (infer.Params(node.params) for node in self.nodes if node.type == "Input")
        shapes = (shape for each in inputs for shape in each.block("input_param").blocks("shape"))
        return next((shape.list("dim", int) for shape in shapes), [])

    def unread(self) -> list[int]:
        """The ids of the layers that no other reads."""
        read = {bottom for node in self.nodes for bottom in node.bottoms}
        return [
            index + 1
            for index, entry in enumerate(self.entries)
            if not self.nodes[entry.node].tops or read.isdisjoint(entry.results)
        ]

    def needed_for(self, blobs: Collection[str]) -> tuple[list[int], set[str]]:
        """The nodes that compute `blobs`, and the inputs that they come from."""
        needed = self.part(range(len(self.nodes))).needed_for(list(blobs))
        nodes = list(compress(range(len(self.nodes)), needed))
        read = {bottom for index in nodes for bottom in self.nodes[index].bottoms}
        return nodes, read.union(blobs).intersection(self.inputs)

    def part(self, nodes: Iterable[int]) -> _core.Model:
        return self._model.rewired([(i, self.nodes[i].bottoms, self.nodes[i].tops) for i in nodes])
