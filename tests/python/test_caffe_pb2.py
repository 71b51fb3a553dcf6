import pickle
import re

import numpy as np
import pytest
from google.protobuf import message, text_format
from numpy.testing import assert_allclose

import infer
from conftest import FASHION, ROOT, SMALL, noise
from infer import caffe
from infer.caffe.proto import caffe_pb2


def parse(text):
    return text_format.Merge(text, caffe_pb2.NetParameter())


def record(tag, contents):
    """A field of bytes or a message, shorter than 128 bytes, behind its tag in hexadecimal."""
    return bytes.fromhex(tag) + bytes([len(contents)]) + contents


def test_an_edited_prototxt_loads():
    net = parse(SMALL)
    net.layer[4].convolution_param.num_output = 5
    del net.layer[5]
    pool = net.layer.add(name="p", type="Pooling", bottom=["b"], top=["p"])
    pool.pooling_param.pool = caffe_pb2.PoolingParameter.AVE
    pool.pooling_param.global_pooling = True
    pool.include.add(phase=caffe.TEST)
    assert "pool: AVE" in str(net)
    assert "phase: TEST" in str(net)
    assert infer.Net(str(net).encode()).blobs["p"].shape == (1, 5, 1, 1)


def test_has_caffes_defaults_and_enums():
    layer = caffe_pb2.LayerParameter()
    assert (layer.convolution_param.group, layer.convolution_param.bias_term) == (1, True)
    assert layer.convolution_param.weight_filler.type == "constant"
    assert layer.batch_norm_param.eps == np.float32(1e-5)
    assert layer.eltwise_param.operation == caffe_pb2.EltwiseParameter.SUM == 1
    assert layer.detection_output_param.code_type == caffe_pb2.PriorBoxParameter.CORNER == 1
    assert caffe_pb2.Phase.Value("TEST") == caffe_pb2.NetState().phase == caffe_pb2.TEST
    assert caffe_pb2.SolverParameter().solver_mode == caffe_pb2.SolverParameter.GPU
    with pytest.raises(AttributeError, match=r"no CenterLossParameter.*protoc"):
        _ = caffe_pb2.CenterLossParameter


def test_a_caffemodel_is_read_edited_and_written(files):
    model, weights = files()
    with open(weights, "rb") as file:
        contents = file.read()
    net = caffe_pb2.NetParameter(name="replaced")
    assert net.ParseFromString(contents) == len(contents)
    assert sorted(net.SerializeToString()) == sorted(contents)  # The fields' order may differ.
    assert pickle.loads(pickle.dumps(net)) == net

    bias = next(layer for layer in net.layer if layer.name == "b").blobs[1]
    bias.data[:] = [value + 1 for value in bias.data]
    before, after = (
        infer.Net(model, each, until="b").forward(noise(1, 3, 6, 6))["b"]
        for each in (contents, net.SerializeToString())
    )
    assert_allclose(after, before + 1, atol=1e-5)
    with pytest.raises(message.DecodeError, match="truncated"):
        net.ParseFromString(contents[:-1])


def test_v1_layers_have_their_numbers():
    net = parse('layers { name: "f" type: INNER_PRODUCT inner_product_param { num_output: 3 } }')
    assert net.layers[0].type == caffe_pb2.V1LayerParameter.INNER_PRODUCT
    assert net.SerializeToString() == record("12", b"\x22\x01f\x28\x0e\x8a\x01\x02\x08\x03")


def test_private_numbers_stay_as_they_are():
    fields = caffe_pb2.LayerParameter.DESCRIPTOR.fields_by_name
    assert fields["dense_image_data_param"].number == 500_000_000
    assert fields["quantization_param"].number == 500_000_034


def test_a_forks_unknown_block_is_kept():
    contents = record("a206", record("0a", b"n") + record("b20a", b"\x08\x02"))  # Field 166.
    net = caffe_pb2.NetParameter.FromString(contents)
    assert [field.name for field, _ in net.layer[0].ListFields()] == ["name"]
    assert net.SerializeToString() == contents


@pytest.mark.parametrize(
    ("name", "block"),
    [
        ("clip_param", record("a209", b"not a message")),
        ("pooling_param", record("ca07", b"\x10\x04\x10\x07\x10\x07")),  # Three kernel sizes.
        ("eltwise_param", record("f206", b"\x18\x03")),  # A number in the place of a bool.
    ],
)
def test_a_forks_block_under_a_known_number_is_kept(name, block):
    with pytest.warns(UserWarning, match=rf"layer\[0\].{name} is in a fork's own format"):
        net = caffe_pb2.NetParameter.FromString(record("a206", record("0a", b"old") + block))
    assert not net.layer[0].HasField(name)
    copy = caffe_pb2.NetParameter(layer=net.layer)
    copy.layer[0].name = "renamed"
    assert copy.SerializeToString() == record("a206", block + record("0a", b"renamed"))

    getattr(copy.layer[0], name).SetInParent()
    assert block not in copy.SerializeToString()


def test_the_embedded_model_gives_the_same_after_a_round_trip():
    model, weights = FASHION / "deploy.prototxt", FASHION / "weights.caffemodel"
    text = str(parse(model.read_text())).encode()
    stored = caffe_pb2.NetParameter.FromString(weights.read_bytes()).SerializeToString()
    picture = noise(1, 1, 28, 28)
    expected = infer.Net(model, weights).forward(picture)["prob"]
    assert infer.Net(text, stored).forward(picture)["prob"].tolist() == expected.tolist()


def test_has_every_field_that_a_built_in_layer_names():
    """A new layer's block and fields belong in python/infer/caffe/proto/_forks.py too."""
    method = r"\.(?:blocks?|get|list|find|require|has|choice)(?:<[\w:]+>)?\("
    call = rf'(?:{method}|Read\w+\(\w+, )"(\w+)"[,)]'
    named = set()
    for file in (ROOT / "layers").rglob("*.[ch]*"):
        text = file.read_text()
        named.update(re.findall(call, text), re.findall(r'"(\w+_param)"', text))
        for ignored in re.findall(r"Ignore\(\{(.*?)\}", text, re.DOTALL):
            named.update(re.findall(r'"(\w+)"', ignored))
    messages = caffe_pb2.DESCRIPTOR.message_types_by_name.values()
    assert len(named) > 200
    assert named - {field.name for each in messages for field in each.fields} == {
        "ratios",  # These two are in a Python layer's param_str.
        "scales",
        "roi_align_param",  # Only named to be refused.
    }


def test_parses_the_fuzzers_net_of_each_layer():
    refused = set()
    for file in (ROOT / "tests/fuzz/inputs/net").glob("*.prototxt"):
        try:
            parse(file.read_text())
        except text_format.ParseError:
            refused.add(file.stem)
    # The first has an `engine` where only Intel's fork has one. The second repeats a single field.
    assert refused == {"concat", "pooling_3d_eco"}
