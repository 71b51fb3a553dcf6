"""Draws a NetParameter: layers as boxes, and blobs as ovals between them.

It needs pydot, which comes with `libinfer[caffe]`, and for a picture Graphviz's program `dot`.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from infer._files import File
from infer.caffe._left_out import LeftOut

__all__ = ["draw_net", "draw_net_to_file", "get_pydot_graph"]

_RESTYLING = "; change the nodes and edges of the graph that get_pydot_graph returns"
get_layer_label = LeftOut("caffe.draw.get_layer_label" + _RESTYLING)
get_edge_label = LeftOut("caffe.draw.get_edge_label" + _RESTYLING)
choose_color_by_layertype = LeftOut("caffe.draw.choose_color_by_layertype" + _RESTYLING)
LAYER_STYLE_DEFAULT = NEURON_LAYER_STYLE = BLOB_STYLE = LeftOut("caffe.draw's styles" + _RESTYLING)
get_layer_lr_mult = LeftOut("caffe.draw.get_layer_lr_mult; read lr_mult in the layer's param")
get_pooling_types_dict = LeftOut(
    "caffe.draw.get_pooling_types_dict; use caffe_pb2.PoolingParameter.PoolMethod.Name"
)

_COLOURS = {
    "convolution": "#f6b9a8",
    "pooling": "#fbd98e",
    "inner product": "#d3bff0",
    "in place": "#bfe3b4",
    "other": "#b5d3f2",
    "blob": "#eeeeee",
}


def _quoted(*lines: str | bytes) -> str:
    """As a string of DOT. protobuf gives a name that is not UTF-8 as bytes."""
    texts = (x if isinstance(x, str) else x.decode(errors="backslashreplace") for x in lines)
    return '"' + r"\n".join(x.replace("\\", "\\\\").replace('"', r"\"") for x in texts) + '"'


def _enum_name(message: Any, field: str) -> str:
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return str(values[getattr(message, field)].name)


def _window(block: Any) -> Iterator[str]:
    """Those of the kernel, stride, pad and dilation that the prototxt gives."""
    given = {field.name: value for field, value in block.ListFields()}
    for name in "kernel_size", "stride", "pad", "dilation":
        stem = name.removesuffix("_size")
        value = given.get(name)
        if f"{stem}_h" in given or f"{stem}_w" in given:
            value = [given.get(f"{stem}_h", 0), given.get(f"{stem}_w", 0)]
        if value is not None:
            yield f"{stem} {value if isinstance(value, int) else 'x'.join(map(str, value))}"


def _describe(layer: Any, display_lrm: bool) -> tuple[list[str], str]:
    """The lines of the layer's label, and its colour."""
    is_v1 = isinstance(layer.type, int)
    lines = [layer.name, _enum_name(layer, "type") if is_v1 else layer.type]
    kind = "in place" if set(layer.top) & set(layer.bottom) else "other"
    if layer.HasField("convolution_param"):
        lines += _window(layer.convolution_param)
        kind = "convolution"
    elif layer.HasField("pooling_param"):
        block = layer.pooling_param
        lines += ["global " * block.global_pooling + _enum_name(block, "pool"), *_window(block)]
        kind = "pooling"
    elif layer.HasField("inner_product_param"):
        kind = "inner product"
    rates = layer.blobs_lr if is_v1 else [weight.lr_mult for weight in layer.param]
    if display_lrm and rates:
        lines.append("lr_mult " + ", ".join(f"{rate:g}" for rate in rates))
    return lines, _COLOURS[kind]


def _is_in(layer: Any, phase: int) -> bool:
    """Whether some level and stages include the layer in that phase."""

    def fits(rule: Any) -> bool:
        return not rule.HasField("phase") or bool(rule.phase == phase)

    if layer.include:
        return any(map(fits, layer.include))
    return not any(
        fits(rule) and all(field.name == "phase" for field, _ in rule.ListFields())
        for rule in layer.exclude
    )


def get_pydot_graph(
    caffe_net: Any,
    rankdir: str,
    label_edges: bool = True,
    phase: int | None = None,
    display_lrm: bool = False,
) -> Any:
    """A pydot.Dot of a NetParameter.

    Args:
        rankdir: The direction of the flow: "LR", "RL", "TB" or "BT".
        label_edges: Write each layer's `num_output` on the edges to its tops.
        phase: Draw only the layers of caffe.TRAIN or of caffe.TEST.
        display_lrm: Show each layer's `lr_mult`.
    """
    try:
        import pydot
    except ImportError as error:
        raise ImportError("caffe.draw needs pydot: pip install 'libinfer[caffe]'") from error
    if rankdir not in ("LR", "RL", "TB", "BT"):
        raise ValueError(f'rankdir is {rankdir!r}; give "LR", "RL", "TB" or "BT"')

    graph = pydot.Dot("net", graph_type="digraph", rankdir=rankdir, label=_quoted(caffe_net.name))
    blobs: dict[str, str] = {}

    def add_node(node: str, lines: Sequence[str], shape: str, colour: str) -> str:
        label = _quoted(*lines)
        graph.add_node(pydot.Node(node, label=label, shape=shape, style="filled", fillcolor=colour))
        return node

    def blob(name: str) -> str:
        if name not in blobs:
            blobs[name] = add_node(f"blob{len(blobs)}", [name], "oval", _COLOURS["blob"])
        return blobs[name]

    for index, layer in enumerate([*caffe_net.layer, *caffe_net.layers]):
        if isinstance(layer.type, int) and layer.HasField("layer"):
            raise ValueError("caffe.draw cannot draw V0 layers, which are `layers { layer { } }`")
        if phase is not None and not _is_in(layer, phase):
            continue
        lines, colour = _describe(layer, display_lrm)
        node = add_node(f"layer{index}", lines, "box", colour)
        for name in layer.bottom:
            graph.add_edge(pydot.Edge(blob(name), node))
        outputs = layer.convolution_param.num_output or layer.inner_product_param.num_output
        for name in layer.top:
            label = str(outputs) if label_edges and outputs else ""
            graph.add_edge(pydot.Edge(node, blob(name), label=_quoted(label)))
    return graph


def draw_net(
    caffe_net: Any,
    rankdir: str,
    ext: str = "png",
    phase: int | None = None,
    display_lrm: bool = False,
) -> bytes:
    """The drawing in one of Graphviz's formats. "raw" is the DOT text, and needs no Graphviz."""
    graph = get_pydot_graph(caffe_net, rankdir, phase=phase, display_lrm=display_lrm)
    if ext == "raw":
        return str(graph.to_string()).encode()
    if ext not in graph.formats:
        raise ValueError(f'Graphviz has no format "{ext}"; use one such as png, svg or pdf')
    if shutil.which("dot") is None:
        raise FileNotFoundError("caffe.draw needs Graphviz's program dot: apt install graphviz")
    return bytes(graph.create(format=ext, encoding="utf-8"))


def draw_net_to_file(
    caffe_net: Any,
    filename: File,
    rankdir: str = "LR",
    phase: int | None = None,
    display_lrm: bool = False,
) -> None:
    """Writes the drawing in the format that the file's extension names."""
    path = Path(os.fsdecode(filename))
    path.write_bytes(draw_net(caffe_net, rankdir, path.suffix[1:].lower(), phase, display_lrm))
