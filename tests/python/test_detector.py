"""Each format of boxes, on small networks with seeded weights."""

import json
import subprocess

import cv2
import numpy as np
import pytest

import decodings
import infer
from conftest import BUILD, layer, photo, source
from decodings import assert_found, suppressed
from infer.ray import Model, Predictor

VALUES = {"mean": 127, "scale": 0.01}


def head(top, outputs, stride, bottom="x"):
    fields = f"num_output: {outputs} kernel_size: 1 stride: {stride}"
    return layer("Convolution", bottom, top, f"convolution_param {{ {fields} }}")


def reshape(bottom, top, *shape):
    return layer("Reshape", bottom, top, f"reshape_param {{ shape {{ dim: {list(shape)} }} }}")


def blobs(detector, *names):
    return [detector.net.blobs[name].data for name in names]


ANCHORS = [6, 9, 14, 8, 20, 30, 40, 25]
YOLO = source("x", 1, 3, 64, 96) + head("coarse", 16, 32) + head("fine", 16, 16)


@pytest.mark.parametrize(
    ("geometry", "size", "scale", "shift"),
    [
        ("fill", (96, 64), (128 / 96, 2), (0, 0)),
        ("letterbox", (96, 64), (2, 2), (16, 0)),
        ("own_size", (128, 128), (1, 1), (0, 0)),
    ],
)
def test_yolo_v3_in_each_geometry(files, geometry, size, scale, shift):
    options = {"anchors": ANCHORS, "geometry": geometry, "threshold": 0.25}
    detector = infer.Detector(*files(YOLO), preset="yolov3", **options)
    found = detector.detect(picture := photo(128, 128))
    rows = decodings.yolo(blobs(detector, "fine", "coarse"), ANCHORS, size, 0.25)
    assert_found(found, suppressed(rows, 0.45), picture, scale, shift)


def test_yolo_v2(files):
    model = files(source("x", 1, 3, 64, 96) + head("map", 18, 16))
    anchors = [1, 2, 2.5, 1.5]
    detector = infer.Detector(*model, preset="yolov2", anchors=anchors, threshold=0.15)
    found = detector.detect(picture := photo(64, 96))
    rows = decodings.yolo(blobs(detector, "map"), anchors, (96, 64), 0.15, version=2)
    assert len(found) < len(rows)
    assert_found(found, suppressed(rows, 0.45), picture)


def test_priors(files, tmp_path):
    text = source("x", 1, 3, 30, 44)
    for name, width in ("d", 4), ("s", 3):
        for level, stride, priors in (0, 8, 2), (1, 16, 1):
            top = f"{name}{level}"
            text += head(top, width * priors, stride)
            text += layer("Permute", top, f"{top}p", "permute_param { order: [0, 2, 3, 1] }")
            text += reshape(f"{top}p", f"{top}r", 0, -1, width)
        text += layer("Concat", f"{name}0r {name}1r", name)
    text += layer("Softmax", "s", "p", "softmax_param { axis: 2 }")
    (tmp_path / "preprocess.prototxt").write_text(
        "version: 2 detect { format: PRIORS threshold: 0.4 "
        "level { stride: 8 size: [6, 12] } level { stride: 16 size: 36 } }"
    )
    detector = infer.Detector(*files(text), **VALUES)
    found = detector.detect(picture := photo(60, 44))
    offsets, scores = blobs(detector, "d", "p")
    rows = decodings.with_priors(offsets[0], scores[0], {8: [6, 12], 16: [36]}, (44, 30), 0.4)
    assert_found(found, suppressed(rows, 0.3), picture, (1, 2))


def test_retinaface_with_landmarks(files):
    sides = {8: [32, 16], 16: [128, 64], 32: [512, 256]}
    text = source("x", 1, 3, 64, 64)
    for s in sides:
        text += head(f"z{s}", 4, s) + layer("Sigmoid", f"z{s}", f"p{s}")
        text += head(f"d{s}", 8, s) + head(f"l{s}", 20, s)
    detector = infer.Detector(*files(text), preset="retinaface", threshold=0.55, **VALUES)
    found = detector.detect(picture := photo(70, 100))
    levels = [(s, sides[s], *blobs(detector, f"p{s}", f"d{s}", f"l{s}")) for s in sides]
    assert_found(found, suppressed(decodings.retinaface(levels, 0.55), 0.4), picture)


@pytest.mark.parametrize("offsets", [12, 8], ids=["for each class", "for all"])
def test_faster_rcnn_and_rfcn(files, offsets):
    def product(top, outputs):
        return layer(
            "InnerProduct", "pooled", top, f"inner_product_param {{ num_output: {outputs} }}"
        )

    text = source("x", 1, 3, 64, 64) + source("info", 1, 3) + head("maps", 2, 16)
    text += head("objects", 2, 1, "maps") + head("moves", 4, 1, "maps")
    text += layer("Proposal", "objects moves info", "rois", "proposal_param { ratio: 1 scale: 2 }")
    pooling = "roi_pooling_param { pooled_h: 1 pooled_w: 1 spatial_scale: 0.0625 }"
    text += layer("ROIPooling", "maps rois", "pooled", pooling)
    text += product("deltas", offsets) + product("z", 3) + layer("Softmax", "z", "p")
    detector = infer.Detector(
        *files(text), preset="faster-rcnn", resize=96, threshold=0.2, **VALUES
    )
    found = detector.detect(picture := photo(48, 80))
    assert detector.net.blobs["info"].data.tolist() == [[96, 160, 2]]
    rows = decodings.faster_rcnn(*blobs(detector, "rois", "p", "deltas"), 2, (80, 48), 0.2)
    assert_found(found, suppressed(rows, 0.3), picture)


SSD = (
    source("x", 1, 3, 32, 32)
    + head("d", 4, 8)
    + head("s", 3, 8)
    + layer("Sigmoid", "s", "s", name="sigmoid")
    + layer("PriorBox", "d x", "priors", "prior_box_param { min_size: 9 }")
    + layer("Flatten", "d", "df")
    + layer("Flatten", "s", "sf")
    + layer(
        "DetectionOutput",
        "df sf priors",
        "out",
        "detection_output_param { num_classes: 3 code_type: CENTER_SIZE keep_top_k: 9 }",
    )
)


@pytest.mark.parametrize(
    ("text", "options"), [(SSD, {}), (YOLO, {"preset": "yolov3", "anchors": ANCHORS})]
)
def test_a_batch_gives_what_each_picture_gives_alone(files, text, options):
    detector = infer.Detector(*files(text), threshold=0.3, **VALUES, **options)
    pictures = [photo(40 + 9 * i, 70, seed=i) for i in range(5)]
    detector.detect_batch(pictures)  # The first batch is checked against one picture.
    together = detector.detect_batch(pictures)
    assert detector.net.blobs["x"].shape[0] == 5
    for found, picture in zip(together, pictures, strict=True):
        alone = np.array([[d.index, d.score, *d.box] for d in detector.detect(picture)])
        assert_found(found, alone, picture)


def test_the_program_and_ray_find_the_same(files, tmp_path):
    model, picture = files(YOLO), photo(90, 70)
    cv2.imwrite(file := str(tmp_path / "a.png"), picture)
    options = {"preset": "yolov3", "anchors": ANCHORS, "threshold": 0.3}
    found = infer.Detector(*model, **options).detect(file)
    flags = ["-preset", "yolov3", "-anchors", ",".join(map(str, ANCHORS)), "-threshold", "0.3"]
    printed = subprocess.check_output([BUILD / "bin/detect", *model, file, *flags, "-json"])
    boxes = [each["box"] for each in json.loads(printed)[0]["detections"]]
    assert len(boxes) > 1
    assert np.abs(np.subtract(boxes, [d.box for d in found])).max() < 0.6

    batch = {"bytes": [b"bad", cv2.imencode(".png", picture)[1].tobytes()]}
    bad, good = Predictor(Model(*model, detect=True, **options))(batch).to_pylist()
    assert bad["error"]
    assert bad["boxes"] is None
    assert np.allclose(good["boxes"], [d.box for d in found], atol=1e-3)
    assert good["indices"] == [d.index for d in found]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (YOLO, {}, "a detector without a preset needs"),
        (YOLO, {"preset": "yolov3"}, "anchors do not fit 2 maps of 16 channels"),
        (YOLO, {"preset": "ultraface"}, "priors"),
        (YOLO, {"preset": "retinaface"}, "RetinaFace needs"),
        (YOLO, {"preset": "yolo"}, "neither a file nor one of the presets: .*yolov3"),
        (SSD, {"preset": "yolov3"}, "decodes its own boxes"),
        (SSD, {"anchors": [1, 2]}, "only for YOLO"),
        (SSD, {"threshold": 2}, "give 0 to 1"),
        (SSD, {"max_side": 100}, "only for pictures that run at their own size"),
    ],
)
def test_settings_that_do_not_fit_are_refused(files, text, options, words):
    with pytest.raises(infer.Error, match=words):
        infer.Detector(*files(text), **options)
