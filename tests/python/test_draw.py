from xml.etree import ElementTree

import pytest
from google.protobuf import text_format

from conftest import SMALL, layer
from infer import caffe
from infer.caffe import draw


def parse(text):
    return text_format.Merge(text, caffe.proto.caffe_pb2.NetParameter())


def edges(text, **options):
    """Each as the labels of its start, of itself and of its end."""
    graph = draw.get_pydot_graph(parse(text), "LR", **options)
    labels = {node.get_name(): node.get_label() for node in graph.get_nodes()}
    return [
        tuple(
            label.strip('"').replace(r"\n", " ")
            for label in (labels[e.get_source()], e.get_label() or "", labels[e.get_destination()])
        )
        for e in graph.get_edges()
    ]


def test_joins_layers_and_blobs():
    convolution = "conv Convolution kernel 3 pad 1"
    assert edges(SMALL)[:5] == [
        ("x Input", "", "x"),
        ("x", "", convolution),
        (convolution, "4", "a"),
        ("a", "", "scale Scale"),
        ("scale Scale", "", "a"),
    ]


def test_draws_one_phase():
    text = (
        layer("Data", "", "train", "include { phase: TRAIN }")
        + layer("Data", "", "test", "exclude { phase: TRAIN }")
        + layer("Data", "", "both", 'exclude { phase: TEST stage: "s" }')
    )
    assert [top for *_, top in edges(text, phase=caffe.TRAIN)] == ["train", "both"]
    assert [top for *_, top in edges(text, phase=caffe.TEST)] == ["test", "both"]


def test_draws_v1_layers():
    text = (
        'layers { name: "p" type: POOLING top: "y" blobs_lr: 2 pooling_param { kernel_size: 2 } }'
    )
    assert edges(text, display_lrm=True) == [("p POOLING MAX kernel 2 lr_mult 2", "", "y")]


def test_graphviz_shows_any_name_as_it_is(tmp_path):
    net = parse(SMALL)
    name = net.layer[0].name = 'a:b "é" {c|<d>} \\N\\'
    draw.draw_net_to_file(net, tmp_path / "net.svg")
    assert name in ElementTree.parse(tmp_path / "net.svg").getroot().itertext()
    assert draw.draw_net(net, "TB").startswith(b"\x89PNG")


def test_says_what_is_wrong(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match='no format "txt"'):
        draw.draw_net_to_file(parse(SMALL), tmp_path / "net.txt")
    with pytest.raises(ValueError, match="rankdir is 'up'"):
        draw.draw_net(parse(SMALL), "up")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(FileNotFoundError, match="graphviz"):
        draw.draw_net_to_file(parse(SMALL), tmp_path / "net.png")
    assert not list(tmp_path.iterdir())
