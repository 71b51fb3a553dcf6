"""The ONNX export, on ONNX Runtime and against the engine itself."""

import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose

import infer
import infer.testing


def source(name, *shape):
    dims = f"input_param {{ shape {{ dim: {list(shape)} }} }}"
    return f'layer {{ name: "{name}" type: "Input" top: "{name}" {dims} }}\n'


def op(kind, bottoms, tops, block="", fields="", name=None):
    blobs = [f'bottom: "{blob}"' for blob in bottoms.split()]
    blobs += [f'top: "{blob}"' for blob in tops.split()]
    params = f"{block}_param {{ {fields} }}" if block else ""
    return (
        f'layer {{ name: "{name or tops.split()[0]}" type: "{kind}" {" ".join(blobs)} {params} }}\n'
    )


def conv(bottom, top, fields="num_output: 4 kernel_size: 3", kind="Convolution"):
    return op(kind, bottom, top, "convolution", fields)


def pool(fields, tops="y"):
    return op("Pooling", "x", tops, "pooling", fields)


X = source("x", 1, 4, 12, 16)
SIZES = [(1, 4, 12, 16), (3, 4, 13, 11), (2, 4, 14, 18), (1, 4, 27, 9)]


class Exported:
    def __init__(self, folder, text, layer_types=None, **options):
        self.net = infer.Net(text.encode(), layer_types=layer_types, fork="bvlc")
        infer.testing.seed_missing_weights(self.net)
        self.file = folder / "model.onnx"
        with warnings.catch_warnings(record=True, action="always") as caught:
            self.net.export_onnx(self.file, **options)
        self.warnings = [str(warning.message) for warning in caught]
        onnx.checker.check_model(self.file, full_check=True)
        self.graph = onnx.load(self.file).graph
        self.types = [node.op_type for node in self.graph.node]

    def dims(self):
        dims = self.graph.input[0].type.tensor_type.shape.dim
        return [dim.dim_param or dim.dim_value for dim in dims]

    def check(self, **inputs):
        """An input is an array, or a shape for noise. The others keep their declared shapes."""
        random = np.random.default_rng(1)
        feed = {name: self.net.blobs[name].shape for name in self.net.inputs} | inputs
        for name, value in feed.items():
            values = random.uniform(-1, 1, value) if isinstance(value, tuple) else value
            feed[name] = np.asarray(values, np.float32)
        expected = self.net.clone().forward(feed)
        results = onnxruntime.InferenceSession(self.file).run(list(expected), feed)
        for (name, want), got in zip(expected.items(), results, strict=True):
            assert got.shape == want.shape, name
            assert_allclose(got, want, atol=1e-4 * np.abs(want).max(), err_msg=name)
        return expected


@pytest.fixture
def export(tmp_path):
    return lambda text, **options: Exported(tmp_path, text, **options)


@pytest.mark.parametrize("kind", ["MAX", "AVE"])
@pytest.mark.parametrize(
    "window",
    [
        "kernel_size: 3 stride: 2",
        "kernel_size: 3 stride: 2 pad: 1",
        "kernel_size: 2 stride: 2 pad: 1",
        "kernel_size: 5 stride: 3 pad_h: 2",
        "kernel_size: 3 stride: 2 pad: 1 round_mode: FLOOR",
        "global_pooling: true",
    ],
)
def test_pooling_rounds_and_averages_as_caffe_does_at_any_size(export, kind, window):
    text = pool(f"pool: {kind} {window}")
    dynamic = export(X + text, dynamic=True)
    assert dynamic.dims() == ["batch", 4, "height", "width"]
    for size in SIZES:
        dynamic.check(x=size)
    for size in SIZES:
        export(source("x", *size) + text).check()


def test_a_window_beyond_the_input_needs_a_fixed_size(export):
    text = X + pool("kernel_size: 1 stride: 2")
    export(text).check()
    with pytest.raises(infer.Error, match="last window can lie wholly beyond"):
        export(text, dynamic=True)


DYNAMIC = {
    "crop": conv("x", "up", "num_output: 2 kernel_size: 4 stride: 2", "Deconvolution")
    + op("Crop", "up x", "y", "crop", "offset: 3"),
    "crop_center": op("CropCenter", "x", "y", "crop_center", "crop_size: [0, 1, 2, 0]"),
    "shuffle": op("ShuffleChannel", "x", "y", "shuffle_channel", "group: 2"),
    "interp": op("Interp", "x", "y", "interp", "shrink_factor: 2 zoom_factor: 3 pad_end: -1"),
    "interp_like": pool("kernel_size: 2 stride: 2", "p") + op("Interp", "p x", "y"),
    "upsample": op("Upsample", "x", "y", "upsample", "scale: 3 pad_out_h: true"),
    "unpool": pool("kernel_size: 2 stride: 2", "p mask") + op("Upsample", "p mask", "y"),
    "mvn": op("MVN", "x", "y", "mvn", "across_channels: true"),
    "reshaped_softmax": op("Reshape", "x", "a", "reshape", "shape { dim: [0, 2, -1, 0] }")
    + op("Softmax", "a", "b")
    + op("Reshape", "b", "y", "reshape", "shape { dim: [0, 4, -1, 0] }"),
    "scale_by_pooling": pool("pool: AVE global_pooling: true", "p")
    + op("Scale", "x p", "y", "scale", "axis: 0"),
    "product_with_pooling": pool("pool: AVE global_pooling: true", "p")
    + op("Eltwise", "p x", "y", "eltwise", "operation: PROD"),
    "flip": op("Flip", "x", "y"),
    "argmax": op("ArgMax", "x", "y", "argmax", "top_k: 3 out_max_val: true"),
    "priors": op(
        "PriorBox", "x x", "y", "prior_box", "min_size: 3 max_size: 5 aspect_ratio: 2 clip: true"
    ),
    "alias": conv("x", "a")
    + op("Split", "a", "p q")
    + op("ReLU", "p", "p", name="relu")
    + op("Flatten", "q", "y"),
}


@pytest.mark.parametrize("layers", DYNAMIC.values(), ids=DYNAMIC)
def test_follows_the_height_and_the_width(export, layers):
    exported = export(X + layers, dynamic=True)
    assert exported.warnings == []
    for size in SIZES:
        exported.check(x=size)


NETS = Path(__file__).parents[1] / "fuzz/inputs/net"


@pytest.mark.parametrize(
    "name",
    [
        "autocrop",
        "continuationindicator",
        "convolution3d",
        "cropcenter",
        "ctpn_lstm",
        "flip",
        "grn",
        "mish",
        "pooling3d",
        "pooling_3d_eco",
        "priorbox_denser",
        "priorboxclustered",
        "reorg",
        "unpooling",
    ],
)
def test_keeps_the_meaning_of_the_forks_layers(export, name):
    export((NETS / f"{name}.prototxt").read_text()).check()


def test_folds_batch_norm_and_keeps_the_names(export):
    exported = export(
        X
        + conv("x", "a")
        + op("BatchNorm", "a", "a", name="bn")
        + op("Scale", "a", "a", "scale", "bias_term: true", name="scale")
        + op("ReLU", "a", "a", name="relu")
        + conv("a", "b", "num_output: 6 group: 2 kernel_size: 2", "Deconvolution")
        + op("Scale", "b", "c")
        + op("InnerProduct", "c", "fc", "inner_product", "num_output: 3 transpose: true")
        + op("BatchNorm", "fc", "y")
    )
    assert exported.types == ["Conv", "Relu", "ConvTranspose", "Reshape", "Gemm"]
    assert [node.name for node in exported.graph.node] == ["a", "relu", "b", "fc/Reshape", "fc"]
    assert [output.name for output in exported.graph.output] == ["y"]
    exported.check(x=(5, 4, 12, 16))


def test_gives_the_same_bytes_each_time(export):
    first = export(X + DYNAMIC["crop"]).file.read_bytes()
    assert export(X + DYNAMIC["crop"]).file.read_bytes() == first


def test_names_the_layer_that_fixes_a_size(export):
    product = X + op("InnerProduct", "x", "fc", "inner_product", "num_output: 3")
    with pytest.raises(infer.Error, match=r'cannot be left open: .*layer "fc"'):
        export(product, dynamic=True)
    assert export(product).dims() == ["batch", 4, 12, 16]
    assert export(product, fixed_batch=True).dims() == [1, 4, 12, 16]

    fixed = export(X + op("Reshape", "x", "y", "reshape", "shape { dim: [1, 768] }"))
    assert fixed.dims() == [1, 4, 12, 16]
    assert 'the batch size stays 1, since at another: <prototxt>:2: layer "y"' in fixed.warnings[0]


def test_names_all_layers_that_have_no_form(export, tmp_path):
    text = X + conv("x", "a") + op("EuclideanLoss", "a a", "e") + op("HingeLoss", "a label", "h")
    with pytest.raises(infer.Error, match=r'(?s)"e" .*no ONNX form.*"h" .*no ONNX form.*-until a$'):
        export(source("label", 1) + text)
    assert list(tmp_path.iterdir()) == []


def detector(fields):
    def head(name, outputs):
        return (
            conv("x", f"{name}0", f"num_output: {outputs} kernel_size: 3 stride: 2")
            + op("Permute", f"{name}0", f"{name}1", "permute", "order: [0, 2, 3, 1]")
            + op("Flatten", f"{name}1", name)
        )

    priors = "min_size: 4 aspect_ratio: 2 variance: [0.1, 0.1, 0.2, 0.2]"
    return (
        X
        + head("offsets", 12)
        + head("scores", 9)
        + op("PriorBox", "offsets0 x", "priors", "prior_box", priors)
        + op("DetectionOutput", "offsets scores priors", "y", "detection_output", fields)
    )


@pytest.mark.parametrize(
    "fields",
    [
        "code_type: CENTER_SIZE confidence_threshold: 0.2 keep_top_k: 9 nms_param { top_k: 20 }",
        "code_type: CORNER_SIZE background_label_id: -1 clip: true confidence_threshold: 0.9",
        "variance_encoded_in_target: true background_label_id: 1",
        "confidence_threshold: 99",
    ],
)
def test_exports_an_ssd_whole(export, fields):
    exported = export(detector(f"num_classes: 3 {fields}"), dynamic=True)
    assert exported.warnings == []
    for size in SIZES:
        exported.check(x=size)


@pytest.mark.parametrize("scale", [1, 99])
def test_exports_proposals_and_what_follows_them(export, scale):
    exported = export(
        X
        + source("info", 1, 3)
        + conv("x", "scores", "num_output: 6 kernel_size: 1")
        + conv("x", "deltas", "num_output: 12 kernel_size: 1")
        + op("Proposal", "scores deltas info", "rois", "proposal", "scale: 2 post_nms_topn: 20")
        + op(
            "ROIPooling",
            "x rois",
            "p",
            "roi_pooling",
            "pooled_h: 2 pooled_w: 2 spatial_scale: 0.0625",
        )
        + op("InnerProduct", "p", "y", "inner_product", "num_output: 3")
    )
    results = exported.check(x=(2, 4, 12, 16), info=[[190, 250, scale], [100, 200, scale]])
    assert len(results["y"]) == (40 if scale == 1 else 1)


@pytest.mark.parametrize(("kind", "states"), [("LSTM", "h c"), ("RNN", "h")])
def test_a_recurrent_layer_is_one_node_that_honours_its_markers(export, kind, states):
    start = source("x", 5, 3, 2) + source("cont", 5, 3) + source("fixed", 3, 4)
    markers = np.array([[0, 1, 1], [1, 1, 0], [0, 1, 0], [1, 1, 1], [1, 1, 0]])
    exposed = export(
        start
        + "".join(source(state, 1, 3, 6) for state in states.split())
        + op(
            kind,
            f"x cont fixed {states}",
            " ".join(["y", *(f"{state}_last" for state in states.split())]),
            "recurrent",
            "num_output: 6 expose_hidden: true",
        )
    )
    assert exposed.types.count(kind) == 1
    exposed.check(cont=markers)

    hidden = export(start + op(kind, "x cont", "y", "recurrent", "num_output: 6"))
    assert "each run starts from a state of zeros" in hidden.warnings[0]
    hidden.check(x=(2, 3, 2), cont=markers[:2])


def test_exports_a_lowered_plug_in_and_names_a_plain_one(export):
    class Plain(infer.Layer):
        def __init__(self, params):
            pass

        def reshape(self, bottom, top):
            top[0].reshape(*bottom[0].shape)

        def forward(self, bottom, top):
            top[0].data[...] = bottom[0].data * (bottom[0].data > 0.5)

    class Lowered(Plain, infer.LoweredLayer):
        def lower(self, ops, bottom):
            return ops.multiply(bottom[0], ops.threshold(bottom[0], 0.5))

    text = X + op("Mine", "x", "y")
    export(text, layer_types={"Mine": Lowered}, dynamic=True).check(x=SIZES[1])
    with pytest.raises(infer.Error, match=r"\(Mine\): it has no ONNX form"):
        export(text, layer_types={"Mine": Plain})
