"""Names that are not UTF-8, in every place where Python hands one to the engine."""

import numpy as np
import pytest

import infer
from infer import caffe, dnn

INPUT, LAYER, OUTPUT = (
    name.encode("gbk").decode(errors="surrogateescape") for name in ("输入", "全连接", "输出")
)
ONES = np.ones((1, 2), np.float32)


def prototxt(layer=LAYER, more=""):
    return f"""
        layer {{ name: "{INPUT}" type: "Input" top: "{INPUT}"
                 input_param {{ shape {{ dim: 1 dim: 2 }} }} }}
        layer {{ name: "{layer}" type: "InnerProduct" bottom: "{INPUT}" top: "{OUTPUT}"
                 inner_product_param {{ num_output: 1 bias_term: false }} }}
        {more}""".encode(errors="surrogateescape")


@pytest.fixture(params=[LAYER, "È«Á¬½Ó"], ids=["as_written", "converted"])
def files(request, tmp_path):
    model, weights = tmp_path / "deploy.prototxt", tmp_path / "weights.caffemodel"
    model.write_bytes(prototxt())
    net = infer.Net(prototxt(request.param))
    net.layer(request.param).weights[0].data[...] = [[3, 4]]
    net.save(weights)
    return str(model), str(weights)


def test_a_net_takes_back_the_names_that_it_gives(files):
    net = infer.Net(*files, input_shapes={INPUT: (5, 2)}, stages=[LAYER])
    assert (net.inputs, net.outputs) == ((INPUT,), (OUTPUT,))
    assert net.blobs[OUTPUT].shape == (5, 1)
    assert net.forward({INPUT: ONES})[OUTPUT].tolist() == [[7]]


def test_pycaffe_takes_them(files):
    net = caffe.Net(*files, caffe.TEST)
    assert net.forward(**{INPUT: ONES})[OUTPUT].tolist() == [[7]]
    assert net.params[LAYER][0].data.tolist() == [[3, 4]]


def test_dnn_takes_them(files):
    net = dnn.readNetFromCaffe(*files)
    net.setInput(ONES, INPUT)
    assert net.forward(LAYER).tolist() == [[7]]
    assert net.getParam(LAYER).tolist() == [[3, 4]]


def test_errors_show_them_as_escapes():
    with pytest.raises(infer.Error, match=r'layer "a\\xff".*no caffemodel'):
        infer.Net(prototxt("a\udcff")).forward(ONES)


def test_a_python_layer_may_have_and_quote_them():
    def refuse(params):
        params.fail("name", f"{params.require('word', str)} is wrong")

    layer = f'layer {{ name: "p" type: "{LAYER}" bottom: "{OUTPUT}" top: "z" word: "a\udcff" }}'
    with pytest.raises(infer.Error, match=r"a\\xff is wrong"):
        infer.Net(prototxt(more=layer), layer_types={LAYER: refuse})
