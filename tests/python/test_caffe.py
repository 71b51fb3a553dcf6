import json
import types

import numpy as np
import pytest
from google.protobuf import text_format
from numpy.testing import assert_allclose, assert_array_equal

import infer
import pycaffe_scenes
from conftest import conv, layer, noise, source
from infer import caffe


def assert_same(got, expected, place=""):
    if isinstance(expected, dict):
        assert list(got) == list(expected), place
        for name in expected:
            assert_same(got[name], expected[name], f"{place}/{name}")
    elif isinstance(expected, list):
        assert len(got) == len(expected), place
        for index, item in enumerate(expected):
            assert_same(got[index], item, f"{place}/{index}")
    else:
        near = pytest.approx(expected, abs=5e-6) if isinstance(expected, float) else expected
        assert got == near, place


@pytest.mark.parametrize("scene", pycaffe_scenes.SCENES)
def test_gives_pycaffes_answers(scene, tmp_path):
    expected = json.loads(pycaffe_scenes.ANSWERS.read_text())[scene.__name__]
    assert_same(pycaffe_scenes.plain(scene(caffe, tmp_path)), expected)


def test_can_be_subclassed_and_has_python_2s_methods(files):
    class Mine(caffe.Net):
        def __init__(self, model, weights):
            caffe.Net.__init__(self, model, weights, caffe.TEST)
            self.name = "mine"

    net = Mine(*map(str.encode, files()))
    assert net.params.has_key("conv")
    assert list(net.blobs.iteritems()) == list(net.blobs.items())
    assert str(caffe.TEST) == "TEST"


def test_missing_weights_come_from_the_fillers_with_one_warning(tmp_path):
    model = tmp_path / "m"
    model.write_text(source("x", 1, 8, 3, 3) + conv("x", "y", 50, "weight_filler { type: 'msra' }"))
    net = caffe.Net(model, caffe.TEST)
    with pytest.warns(UserWarning, match=r"no weights were loaded for \['y'\]"):
        net.forward()
    net.forward()
    assert_allclose(net.params["y"][0].data.var(), 2 / 72, rtol=0.1)


def test_a_fresh_sample_is_kept_for_each_forward(tmp_path):
    model = tmp_path / "m"
    sampling = "dropout_param { sample_weights_test: true }"
    model.write_text(
        source("x", 1, 99) + layer("Dropout", "x", "d", sampling) + layer("AbsVal", "d", "y")
    )
    net = caffe.Net(model, caffe.TEST)
    first = net.forward(x=np.ones((1, 99)))["y"].copy()
    assert_array_equal(net.blobs["d"].data, first)
    assert not np.array_equal(net.forward()["y"], first)


def test_preprocess_leaves_the_picture_alone():
    transform = caffe.io.Transformer({"x": (1, 3, 3, 3)})
    transform.set_raw_scale("x", 255)
    picture = noise(3, 3, 3)
    assert_array_equal(transform.preprocess("x", picture), 255 * picture)


def test_reads_a_label_map():
    text = 'item { name: "/m/0" label: 1 display_name: "cat" } item { label: 2 }'
    labels = text_format.Merge(text, caffe.proto.caffe_pb2.LabelMap())
    assert [(item.label, item.display_name) for item in labels.item] == [(1, "cat"), (2, "")]


def test_a_missing_python_module_is_an_import_error_but_for_the_proposal_layer(tmp_path):
    def model(module):
        fields = f'python_param {{ module: "{module}" layer: "ProposalLayer" }}'
        inputs = source("s", 1, 18, 2, 2) + source("b", 1, 36, 2, 2) + source("i", 1, 3)
        (tmp_path / "m").write_text(inputs + layer("Python", "s b i", "rois", fields))
        return tmp_path / "m"

    with pytest.raises(ImportError, match="unheard") as raised:
        caffe.Net(model("unheard"), caffe.TEST)
    assert 'layer "rois"' in raised.value.__notes__[0]
    with pytest.warns(UserWarning, match="built-in ProposalLayer"):
        assert caffe.Net(model("rpn.proposal_layer"), caffe.TEST).blobs["rois"].shape[1] == 5


def test_refuses_wrong_inputs(files):
    net = caffe.Net(*files(), caffe.TEST)
    for call, words in [
        (lambda: net.forward(z=noise(1)), "inputs are"),
        (lambda: net.forward(x=noise(2, 3, 6, 6)), "a batch of 1, not of 2"),
        (lambda: net.set_input_arrays(noise(1), noise(1)), "MemoryData"),
        (lambda: caffe.Net("/no/file", caffe.TEST), "/no/file: cannot open"),
    ]:
        with pytest.raises(infer.Error, match=words):
            call()


def test_has_the_small_functions(capsys):
    caffe.init_log(2)
    caffe.set_random_seed(1)
    caffe.log("ready")
    assert capsys.readouterr().err == "ready\n"
    assert {"Convolution", "PriorBox"} <= set(caffe.layer_type_list())


def test_names_what_is_left_out(files, tmp_path):
    net = caffe.Net(*files(), caffe.TEST)
    training = tmp_path / "train"
    training.write_text(
        layer("Data", "", "x", "transform_param { crop_size: 1 }") + layer("AbsVal", "x", "y")
    )
    for call, feature in [
        (net.backward, "backward pass"),
        (lambda: net.blobs["x"].diff, "diff"),
        (lambda: caffe.SGDSolver("solver.prototxt"), "solvers"),
        (lambda: net.share_with(net), "share_with; use copy_from"),
        (lambda: net.save_hdf5("file"), "save_hdf5; use save"),
        (lambda: caffe.coord_map.crop, "coord_map; give a Crop layer its offset"),
        (caffe.Timer, "Timer; use time.perf_counter"),
        (caffe.io.resize, "use caffe.io.resize_image"),
        (lambda: types.new_class("Mine", (caffe._caffe.SGDSolver,)), "solvers"),
        (caffe.Detector, "Detector"),
        (lambda: caffe.Net(*files(), caffe.TRAIN), "TRAIN"),
        (lambda: caffe.Net(*files()), "before Caffe 1.0"),
        (caffe.Net(training, caffe.TEST).forward, "databases"),
    ]:
        with pytest.raises(NotImplementedError, match=feature):
            call()
    fed = caffe.Net(training, caffe.TEST)
    fed.blobs["x"].data[...] = -2
    assert_array_equal(fed.forward(start="y")["y"], 2)


def test_hasattr_is_false_for_what_is_left_out(files):
    net = caffe.Net(*files(), caffe.TEST)
    for owner, name in (net, "share_with"), (net.blobs["x"], "diff"), (caffe, "set_logging"):
        assert not hasattr(owner, name)
    net.share_with = "mine"
    assert net.share_with == "mine"
    with pytest.raises(AttributeError, match=r"no set_logging.*fork"):
        _ = caffe.set_logging


def test_has_the_private_names_that_converters_use(files):
    net = caffe.Net(*files(), caffe.TEST)
    assert (net._inputs, net._outputs, net._bottom_ids(4), net._top_ids(4)) == ([0], [3], [1], [2])
    assert caffe._caffe.Net is caffe.pycaffe.Net is caffe.Net


@pytest.mark.parametrize("kind", [np.uint8, np.float32])
def test_arrays_pass_through_datums_and_blob_vectors(kind):
    array = np.arange(24, dtype=kind).reshape(2, 3, 4)
    datum = caffe.io.array_to_datum(array, 7)
    assert (datum.channels, datum.width, datum.label) == (2, 4, 7)
    assert len(datum.data if kind is np.uint8 else datum.float_data) == 24
    assert_array_equal(caffe.io.datum_to_array(datum), array)
    stored = caffe.io.arraylist_to_blobprotovector_str([array, array[1]])
    assert_array_equal(caffe.io.blobprotovector_str_to_arraylist(stored)[1], array[1])


def test_memory_data_refuses_a_batch_that_is_larger_than_what_is_left(tmp_path):
    fields = "memory_data_param { batch_size: 1 channels: 1 height: 1 width: 1 }"
    model = tmp_path / "net.prototxt"
    model.write_text(layer("MemoryData", "", "x label", fields) + layer("ReLU", "x", "y"))
    net = caffe.Net(str(model), caffe.TEST)
    net.set_input_arrays(np.ones((2, 1, 1, 1), np.float32), np.ones(2, np.float32))
    net.forward()
    net.blobs["x"].reshape(2, 1, 1, 1)
    with pytest.raises(RuntimeError, match="1 items are left for a batch of 2"):
        net.forward()
