"""Python layers that describe themselves with Ops."""

import re
import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import infer
import infer.testing
from conftest import ROOT, conv, layer, noise, source


class Excite(infer.LoweredLayer):
    """Squeeze and excitation. Its second top is the factors."""

    forwards = 0

    def setup(self, bottom, top):
        channels = bottom[0].shape[1]
        self.add_weight(channels, channels)
        self.add_weight(channels)

    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].shape)
        top[1].reshape(*bottom[0].shape[:2])

    def forward(self, bottom, top):
        Excite.forwards += 1
        weights, bias = (one.data for one in self.weights)
        factors = 1 / (1 + np.exp(-(bottom[0].data.mean(axis=(2, 3)) @ weights.T + bias)))
        top[0].data[...] = bottom[0].data * factors[:, :, None, None]
        top[1].data[...] = factors

    def lower(self, ops, bottom):
        n, c, h, w = bottom[0].shape
        mean = ops.average_pool(bottom[0], (h, w)).reshaped((n, c))
        factors = ops.sigmoid(ops.inner_product(mean, *self.weights))
        return ops.multiply(bottom[0], factors.reshaped((n, c, 1, 1))), factors


def excited():
    text = source("x", 2, 3, 6, 5) + conv("x", "a", 4) + layer("Excite", "a", "y factors")
    net = infer.Net(text.encode(), layer_types={"Excite": Excite})
    infer.testing.seed_missing_weights(net)
    infer.testing.seed_inputs(net, -2, 2)
    return net


def with_lower(lower):
    class Own(infer.LoweredLayer):
        def reshape(self, bottom, top):
            top[0].reshape(*bottom[0].shape)

        def forward(self, bottom, top):
            top[0].data[...] = bottom[0].data

    Own.lower = lambda self, ops, bottom: lower(ops, bottom[0])
    Own.__abstractmethods__ = frozenset()
    text = source("x", 1, 1, 2, 4) + layer("Own", "x", "y")
    return infer.Net(text.encode(), layer_types={"Own": Own})


def test_runs_no_python_and_gives_what_its_forward_gives():
    net = excited()
    Excite.forwards = 0
    net.forward()
    net.clone().forward(noise(1, 3, 9, 9))
    assert Excite.forwards == 0
    infer.testing.check_against_reference(net)
    assert Excite.forwards == 1


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    manual = (ROOT / "docs/plugins.md").read_text()
    for name, text in re.findall(r"```(?:protobuf|python)\n# (?=(\S+))(.*?)```", manual, re.S):
        (tmp_path / name).write_text("# " + text)
    monkeypatch.chdir(tmp_path)
    net = runpy.run_path("lowered.py")["net"]
    assert_array_equal(net.forward([0.25, 1])["y"], [0, 1])


def test_follows_edited_weights():
    net = excited()
    net.forward()
    for weight in net.layer("y").weights:
        weight.data[...] = 0
    assert_array_equal(net.forward()["factors"], 0.5)


X = noise(1, 1, 2, 4)


@pytest.mark.parametrize(
    ("lower", "expected"),
    [
        (lambda o, x: o.add(x, o.constant([1, 2, 3, 4]), 2, -1), 2 * X - [1, 2, 3, 4]),
        (lambda o, x: o.maximum(o.constant(0.5), x), np.maximum(X, 0.5)),
        (lambda o, x: o.linear(o.relu(x, 0.5), 2, 1), np.where(X > 0, 2 * X, X) + 1),
        (lambda o, x: o.log(o.exp(o.clip(x, -1, 0.5))), X.clip(-1, 0.5)),
        (lambda o, x: o.elu(x, 2), np.where(X > 0, X, 2 * np.expm1(X))),
        (lambda o, x: o.tanh(o.softplus(x)), np.tanh(np.log1p(np.exp(X)))),
        (lambda o, x: o.threshold(o.power(x, 2), 1), X**2 > 1),
        (lambda o, x: o.softmax(x, -1), np.exp(X) / np.exp(X).sum(-1, keepdims=True)),
        (
            lambda o, x: o.permute(x, (0, 1, 3, 2)).reshaped(x.shape),
            X.swapaxes(2, 3).reshape(X.shape),
        ),
        (lambda o, x: o.concat([o.slice(x, 3, 1, 4), o.slice(x, 3, 0, 1)], 3), np.roll(X, -1, 3)),
        (lambda o, x: o.convolution(x, [[[[0, 2, 0]]]], [1], pad=(0, 1)), 2 * X + 1),
        (lambda o, x: o.max_pool(x, (3, 1), pad=(1, 0)), X.max(2, keepdims=True).repeat(2, 2)),
    ],
)
def test_each_operation_agrees_with_numpy(lower, expected):
    assert_allclose(with_lower(lower).forward(X)["y"], expected, atol=1e-6)


def test_the_check_names_a_wrong_lowering():
    net = with_lower(lambda ops, x: ops.relu(x))
    infer.testing.seed_inputs(net)
    with pytest.raises(infer.Error, match=r'layer "y" \(Own\): its top "y" has 0 at index 0, but'):
        infer.testing.check_against_reference(net)


@pytest.mark.parametrize(
    ("lower", "kind", "message"),
    [
        (lambda ops, x: None, TypeError, "must return a Tensor"),
        (lambda ops, x: [x, x], infer.Error, "2 tensors for 1 tops"),
        (lambda ops, x: ops.slice(x, 3, 0, 1), infer.Error, "1x1x2x1, but its reshape gave"),
        (lambda ops, x: ops.softmax(x, 7), infer.Error, "no axis 7"),
        (lambda ops, x: ops.constant(None), TypeError, "incompatible"),
        (lambda ops, x: ops.constant("text"), ValueError, "text"),
    ],
)
def test_mistakes_are_errors(lower, kind, message):
    with pytest.raises(kind, match=message):
        with_lower(lower).forward()


def test_ops_do_not_outlive_their_call():
    kept = []
    with_lower(lambda ops, x: kept.extend([ops, x]) or x).forward()
    with pytest.raises(infer.Error, match="only during the call of lower"):
        kept[0].relu(kept[1])


def test_a_plain_layer_may_have_an_attribute_called_lower():
    class Floor(infer.Layer):
        lower = 0.25

        def reshape(self, bottom, top):
            top[0].reshape(*bottom[0].shape)

        def forward(self, bottom, top):
            top[0].data[...] = np.maximum(bottom[0].data, self.lower)

    text = source("x", 2) + layer("Floor", "x", "y")
    net = infer.Net(text.encode(), layer_types={"Floor": Floor})
    assert_array_equal(net.forward([0, 1])["y"], [0.25, 1])
