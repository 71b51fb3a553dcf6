"""Public models with their real weights, on photos.

pytest runs this file only if it is named, since it needs the conformance folder in CASES.
"""

import os
import resource
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import decodings
import infer
from conftest import BUILD, ROOT
from decodings import assert_found, suppressed

CASES = Path(os.environ["CASES"])
PHOTOS = CASES.parent / "samples/images"


def model(name):
    return [
        CASES / "pretrained" / name / file for file in ("deploy.prototxt", "weights.caffemodel")
    ]


def detect(name, file, **options):
    """The detections, the picture, the outputs, and the input's width and height."""
    detector, picture = infer.Detector(*model(name), **options), cv2.imread(str(PHOTOS / file))
    found, net = detector.detect(picture), detector.net
    outputs = {name: net.blobs[name].data for name in net.outputs}
    return found, picture, outputs, net.blobs[net.inputs[0]].shape[:1:-1]


def stretch(picture, size):
    return np.divide(picture.shape[1::-1], size)


def test_ultraface():
    found, picture, outputs, size = detect(
        "ultraface_rfb320", "faces_group.jpg", preset="ultraface"
    )
    levels = {8: [10, 16, 24], 16: [32, 48], 32: [64, 96], 64: [128, 192, 256]}
    rows = decodings.with_priors(outputs["boxes"][0], outputs["scores"][0], levels, size, 0.7)
    assert_found(found, suppressed(rows, 0.3), picture, stretch(picture, size))
    assert 45 <= len(found) <= 60


def test_retinaface():
    found, picture, outputs, _ = detect(
        "retinaface_mnet025", "faces_group.jpg", preset="retinaface"
    )
    maps = "cls_prob_reshape", "bbox_pred", "landmark_pred"
    levels = [
        (stride, sides, *(outputs[f"face_rpn_{name}_stride{stride}"] for name in maps))
        for stride, sides in {8: [32, 16], 16: [128, 64], 32: [512, 256]}.items()
    ]
    assert_found(found, suppressed(decodings.retinaface(levels, 0.8), 0.4), picture)
    assert 45 <= len(found) <= 60


@pytest.mark.parametrize(
    ("name", "file", "anchors", "classes"),
    [
        ("yoloface_50k", "face_single.jpg", [9, 14, 12, 17, 22, 21], {0}),
        (
            "mobilenetv2_yolov3_nano_voc",
            "dog.jpg",
            [26, 48, 67, 84, 72, 175, 189, 126, 137, 236, 265, 259],
            {6, 11},  # A car and a dog.
        ),
    ],
)
def test_yolo(name, file, anchors, classes):
    found, picture, outputs, size = detect(
        name, file, preset="yolov3", anchors=anchors, geometry="fill"
    )
    maps = sorted(outputs.values(), key=lambda each: -each.size)
    rows = suppressed(decodings.yolo(maps, anchors, size, 0.5), 0.45)
    assert_found(found, rows, picture, stretch(picture, size))
    assert classes <= {each.index for each in found}


@pytest.mark.parametrize(
    ("name", "file", "options", "counts"),
    [
        ("retinaface_widerface_ssd", "faces_group.jpg", {"preset": "ssd"}, range(45, 61)),
        ("yufacedetectnet_v1", "faces_mtcnn.jpg", {"preset": "ssd"}, [2]),
        ("wechat_qr_detect", "qrcode.png", {"scale": 1 / 255}, [1]),
    ],
)
def test_ssd(name, file, options, counts):
    found, picture, outputs, size = detect(name, file, **options)
    (rows,) = (each for each in outputs.values() if each.shape[-1] == 7)
    assert_found(found, decodings.listed(rows, size, 0.5), picture, stretch(picture, size))
    assert len(found) in counts


def test_the_mtcnn_example_finds_the_faces_that_retinaface_finds():
    files = [file for stage in "123" for file in model(f"mtcnn_det{stage}")]
    command = [
        sys.executable,
        ROOT / "examples/mtcnn/find_faces.py",
        *files,
        PHOTOS / "faces_mtcnn.jpg",
    ]
    lines = subprocess.check_output(command, text=True).splitlines()
    boxes = sorted(list(map(int, line.split()[3:])) for line in lines)
    others = detect("retinaface_mnet025", "faces_mtcnn.jpg", preset="retinaface")[0]
    assert len(boxes) == 2
    assert np.abs(np.subtract(boxes, sorted(each.box for each in others))).max() < 12


def test_the_lane_model_marks_the_lines_beside_the_lorry():
    segmenter = infer.Segmenter(*model("tusimple_lane_mobilenet"), mean=127.5, scale=0.007843)
    classes, shares = segmenter.segment(PHOTOS / "car_plate.jpg")
    assert 0.002 < shares[1] < 0.02
    tenths = np.nonzero(classes)[1] * 10 // classes.shape[1]
    assert {1, 7} <= set(tenths) <= {1, 2, 6, 7, 8}  # The lorry fills those in between.


@pytest.mark.parametrize(("name", "preset"), [("waifu2x_photo_vgg7", "waifu2x"), ("vdsr", "vdsr")])
def test_upscaling_beats_cubic_and_tiles_do_not_show(name, preset):
    original = cv2.imread(str(PHOTOS / "faces_group.jpg"))[100:340, 200:480]
    small = np.asarray(Image.fromarray(original).resize((140, 120), Image.Resampling.BICUBIC))
    whole = infer.PictureTransformer(*model(name), preset=preset, tile=0).transform(small)
    cubic = cv2.resize(small, (280, 240), interpolation=cv2.INTER_CUBIC)
    assert cv2.PSNR(whole, original) > cv2.PSNR(cubic, original) + 1
    tiled = infer.PictureTransformer(*model(name), preset=preset, tile=100).transform(small)
    assert np.abs(tiled.astype(int) - whole).max() <= 1
    assert np.mean(tiled != whole) < 1e-3


def test_waifu2x_doubles_1080p_in_under_600_mb(tmp_path):
    small, large = tmp_path / "small.png", tmp_path / "large.png"
    cv2.imwrite(str(small), cv2.resize(cv2.imread(str(PHOTOS / "dog.jpg")), (1920, 1080)))
    arguments = [*model("waifu2x_photo_vgg7"), small, "-preset", "waifu2x", "-output", large]
    subprocess.run([BUILD / "bin/transform", *arguments], check=True)
    assert cv2.imread(str(large)).shape == (2160, 3840, 3)
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 600e3
