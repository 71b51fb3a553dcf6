import pytest
from google.protobuf import text_format

import infer
from infer import caffe
from infer.caffe import layers, params


def test_writes_the_layers_with_their_names_and_blocks():
    n = caffe.NetSpec()
    n.x = layers.Input(shape={"dim": [1, 3, 8, 8]})
    n.conv = layers.Convolution(n.x, num_output=4, kernel_size=3, param=[{"lr_mult": 2}, {}])
    n.relu = layers.ReLU(n.conv, in_place=True, include={"phase": caffe.TEST})
    n["a/b"], unnamed = layers.Slice(n.relu, ntop=2, slice_param={"slice_point": 1})
    n.silence = layers.Silence(unnamed, ntop=0)
    n.y = layers.Pooling(layers.TanH(n["a/b"]), pool=params.Pooling.AVE, kernel_size=6, name="p")
    expected = """
    layer { name: "x" type: "Input" top: "x" input_param { shape { dim: [1, 3, 8, 8] } } }
    layer { name: "conv" type: "Convolution" bottom: "x" top: "conv" param { lr_mult: 2 } param {}
            convolution_param { num_output: 4 kernel_size: 3 } }
    layer { name: "relu" type: "ReLU" bottom: "conv" top: "conv" include { phase: TEST } }
    layer { name: "a/b" type: "Slice" bottom: "conv" top: "a/b" top: "Slice1"
            slice_param { slice_point: 1 } }
    layer { name: "silence" type: "Silence" bottom: "Slice1" }
    layer { name: "TanH1" type: "TanH" bottom: "a/b" top: "TanH1" }
    layer { name: "p" type: "Pooling" bottom: "TanH1" top: "y"
            pooling_param { pool: AVE kernel_size: 6 } }"""
    assert n.to_proto() == text_format.Merge(expected, caffe.proto.caffe_pb2.NetParameter())
    assert infer.Net(str(n.to_proto()).encode()).blobs["y"].shape == (1, 1, 1, 1)


def test_writes_a_deep_net_from_its_last_top():
    top = layers.Input()
    for _ in range(2000):
        top = layers.ReLU(top)
    assert caffe.to_proto(top).layer[-1].bottom == ["ReLU1999"]


def test_errors_name_the_layer():
    with pytest.raises(AttributeError, match=r'layer "Pooling1" \(Pooling\).*"strde"'):
        layers.Pooling(layers.Input(), strde=2).to_proto()
    with pytest.raises(TypeError, match="ReLU's bottom must be a layer's top, not a str"):
        layers.ReLU("x")
    assert not hasattr(caffe.NetSpec(), "absent")
