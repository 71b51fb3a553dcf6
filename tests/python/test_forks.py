"""Models that are refused whole, have placeholders, or can be read in two ways."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import infer
from infer import caffe, dnn


def net_text(dims, *layers):
    shape = f"input_param {{ shape {{ dim: {dims} }} }}" if dims else ""
    return f'layer {{ name: "x" type: "Input" top: "x" {shape} }} {" ".join(layers)}'.encode()


def op(kind, bottoms, top, fields=""):
    reads = " ".join(f'bottom: "{bottom}"' for bottom in bottoms.split())
    return f'layer {{ name: "{top}" type: "{kind}" {reads} top: "{top}" {fields} }}'


PRODUCT = op("InnerProduct", "x", "y", "inner_product_param { num_output: 1 bias_term: false }")
CROPPED = net_text(
    [1, 1, 1, 3],
    op("Pooling", "x", "wide", "pooling_param { kernel_size: 3 pad: 2 }"),
    op("Crop", "wide x", "y"),
)
X = np.float32([[[[1, 2, 3]]]])


@pytest.fixture
def weights(tmp_path):
    net = infer.Net(net_text([1, 3], PRODUCT))
    net.layer("y").weights[0].data[...] = [1, 10, 100]
    net.save(tmp_path / "w.caffemodel")
    return (tmp_path / "w.caffemodel").read_bytes()


def test_until_builds_a_part():
    text = net_text([2], op("ReLU", "x", "act"), op("Unheard", "act", "y"))
    with pytest.raises(infer.Error, match=r"-until act$"):
        infer.Net(text)
    for until in ("act", ["act"]):
        assert_array_equal(infer.Net(text, until=until).forward([-1, 2])["act"], [0, 2])


@pytest.mark.parametrize("dims", [None, [1, 1, -1, -1], [0, 1, 0, 0], [1, 1, 1, 1]])
def test_a_fed_array_replaces_a_placeholder(dims, weights):
    net = infer.Net(net_text(dims, PRODUCT), weights)
    with pytest.raises(infer.Error, match="input_shapes"):
        net.blobs["y"]
    with pytest.raises(infer.Error, match="1x2"):
        net.forward(np.ones((1, 2)))
    assert_array_equal(net.forward(X)["y"], [[321]])
    assert net.blobs["x"].shape == X.shape
    assert not hasattr(net, "nothing")

    opencv = dnn.readNetFromCaffe(net_text(dims, PRODUCT), weights)
    opencv.setInput(X)
    assert_array_equal(opencv.forward(), [[321]])


def test_two_meanings_give_a_warning_unless_the_fork_is_named():
    with pytest.warns(UserWarning, match="-fork hed"):
        assert_array_equal(infer.Net(CROPPED).forward(X)["y"], X)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_array_equal(infer.Net(CROPPED, fork="hed").forward(X)["y"].ravel(), [2, 3, 3])


def test_an_unchanged_program_takes_the_fork_from_the_environment(tmp_path, monkeypatch):
    (tmp_path / "net.prototxt").write_bytes(CROPPED)
    monkeypatch.setenv("INFER_FORK", "hed")
    net = caffe.Net(str(tmp_path / "net.prototxt"), caffe.TEST)
    assert_array_equal(net.forward(x=X)["y"].ravel(), [2, 3, 3])
