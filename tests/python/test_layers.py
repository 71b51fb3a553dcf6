"""Layers that are written in Python, for infer.Net."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import infer
from conftest import layer, source


class Gain(infer.Layer):
    """y = x * weight + offset."""

    def __init__(self, params):
        self.offset = params.block("gain_param").get("offset", 0.0)

    def setup(self, bottom, top):
        self.add_weight(bottom[0].shape[-1])

    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom, top):
        top[0].data[...] = bottom[0].data * self.weights[0].data + self.offset


def around(middle):
    return (source("x", 1, 3) + layer("AbsVal", "x", "a") + middle).encode()


GAIN = around(layer("Gain", "a", "a", "gain_param { offset: -5 }", "g") + layer("ReLU", "a", "y"))


def test_has_parameters_and_weights_between_built_in_layers(tmp_path):
    net = infer.Net(GAIN, layer_types={"Gain": Gain})
    with pytest.raises(infer.Error, match="needs weights"):
        net.forward([[1, 1, 1]])
    net.layer("g").weights[0].data[...] = 1, 2, 3
    net.save(tmp_path / "w")
    for each in net, net.clone(), infer.Net(GAIN, tmp_path / "w", layer_types={"Gain": Gain}):
        assert_array_equal(each.forward([[1, -3, 4], [9, 0, 0]])["y"], [[0, 1, 7], [4, 0, 0]])


def test_a_view_from_setup_stays_true_in_a_clone():
    class Early(Gain):
        def setup(self, bottom, top):
            self.gains = self.add_weight(3).data
            self.gains[...] = 2

        def forward(self, bottom, top):
            top[0].data[...] = bottom[0].data * self.gains

    net = infer.Net(GAIN, layer_types={"Gain": Early})
    assert_array_equal(net.forward([[1, 2, 3]])["y"], [[2, 4, 6]])
    net.layer("g").weights[0].data[0] = 7
    assert_array_equal(net.clone().forward([[1, 2, 3]])["y"], [[7, 4, 6]])


def test_may_size_its_top_by_the_data_and_replace_a_type():
    class Positive(infer.Layer):
        def reshape(self, bottom, top):
            top[0].reshape(1)

        def forward(self, bottom, top):
            kept = bottom[0].data[bottom[0].data > 1]
            top[0].reshape(len(kept))
            top[0].data[...] = kept

    model = around(layer("TanH", "a", "b") + layer("Power", "b", "y", "power_param { scale: 2 }"))
    net = infer.Net(model, layer_types={"TanH": Positive})
    for x, y in ([3, 0, -2], [6, 4]), ([0, 0, 0], []), ([5, 5, 5], [10, 10, 10]):
        assert_array_equal(net.forward([x])["y"], y)
    built_in = infer.Net(model, layer_types={"TanH": lambda params: None})
    assert built_in.forward([[50, 0, 0]])["y"].tolist() == [[2, 0, 0]]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ("gain_param { ofset: 1 }", 'did you mean "offset"'),
        ("gain_param { offset: 'a' }", "must be a number"),
        ("gain_param { offset: 1 offset: 2 }", "only once"),
    ],
)
def test_a_bad_field_is_named_with_its_line(fields, words):
    with pytest.raises(infer.Error, match=f'<prototxt>:3: layer "y".*{words}'):
        infer.Net(around(layer("Gain", "a", "y", fields)), layer_types={"Gain": Gain})


def test_an_exception_comes_out_as_itself_and_leaves_the_net_usable():
    class Picky(Gain):
        def forward(self, bottom, top):
            top[0].data[...] = 1 / int(bottom[0].data[0, 0])

    net = infer.Net(GAIN, layer_types={"Gain": Picky}, use_fillers=True)
    with pytest.raises(ZeroDivisionError) as raised:
        net.forward(np.zeros((1, 3)))
    assert 'layer "g" (Gain)' in raised.value.__notes__[0]
    assert_array_equal(net.forward([[2, 2, 2]])["y"], 0.5)


def test_misuse_is_refused():
    kept = []

    class Unruly(Gain):
        def setup(self, bottom, top):
            kept.append(bottom[0])

        def forward(self, bottom, top):
            action(self)

    net = infer.Net(GAIN, layer_types={"Gain": Unruly})
    for action, words in [  # noqa: B007
        (lambda _: net.forward(), "cannot use the Net"),  # noqa: F821
        (lambda self: self.add_weight(1), "only in its setup"),
    ]:
        with pytest.raises(infer.Error, match=words):
            net.forward()
    del net
    gc.collect()
    with pytest.raises(infer.Error, match="no longer exists"):
        kept[0].reshape(1)


def test_a_cycle_through_a_layer_is_collected():
    made = []
    net = infer.Net(GAIN, layer_types={"Gain": lambda params: made.append(Gain(params)) or made[0]})
    made.pop().net = net
    watched = weakref.ref(net)
    del net
    gc.collect()
    assert watched() is None
