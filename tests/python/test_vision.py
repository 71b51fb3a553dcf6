"""Classifier, Segmenter and PictureTransformer. test_detector.py has the fourth."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import infer
from conftest import FASHION, conv, layer, photo, source

MODEL = FASHION / "deploy.prototxt", FASHION / "weights.caffemodel"
BAG = FASHION / "pictures/bag.png"


def test_a_file_its_bytes_and_its_arrays_give_the_same():
    classifier = infer.Classifier(*MODEL)
    expected = classifier.classify(BAG)
    assert (expected[0].label, expected[0].index, len(expected)) == ("Bag", 8, 5)
    colour = cv2.imread(str(BAG))
    alpha = np.dstack([colour, colour[..., 0]])
    deep = colour.astype(np.uint16) * 257
    for picture in (
        str(BAG),
        BAG.read_bytes(),
        colour,
        colour[..., 0],
        alpha,
        deep,
        deep.astype(">u2"),
    ):
        assert classifier.classify(picture) == expected
    assert classifier.clone().classify(BAG) == expected
    assert "stretch to 28x28 (area)" in str(classifier)


def test_a_batch_may_be_longer_than_a_forward():
    classifier = infer.Classifier(*MODEL, batch_size=2, threads=1)
    rankings = classifier.classify_batch(iter([BAG, FASHION / "pictures/sneaker.png", BAG]), top=1)
    assert [ranking[0].label for ranking in rankings] == ["Bag", "Sneaker", "Bag"]
    assert classifier.classify_batch([]) == []
    assert classifier.net.threads == 1


def test_options_win_over_the_files_beside_the_model():
    classifier = infer.Classifier(*MODEL, mean=5, labels=iter("abcdefghij"), geometry="letterbox")
    assert "letterbox in 28x28 (area), grey 0..255, mean 5, scale 0.0111" in str(classifier)
    assert classifier.labels == list("abcdefghij")
    assert infer.Classifier(*MODEL, sidecars=False).labels[3] == "3"


def test_softmax_is_applied_once():
    expected = infer.Classifier(*MODEL).classify(BAG)
    assert infer.Classifier(*MODEL, softmax=True).classify(BAG) == expected
    scores = infer.Net(*MODEL).layers[-1].bottoms[0]
    found = infer.Classifier(*MODEL, blob=scores, softmax=True).classify(BAG)
    assert [p.score for p in found] == pytest.approx([p.score for p in expected], rel=1e-4)


def test_what_is_no_picture_is_refused(tmp_path):
    classifier = infer.Classifier(*MODEL)
    (tmp_path / "cut.png").write_bytes(BAG.read_bytes()[:-20])
    for picture, error, words in [
        (tmp_path / "gone.png", infer.Error, "gone.png"),
        (tmp_path / "cut.png", infer.Error, "cut.png: "),
        (np.zeros((9, 9, 3)), infer.Error, "float64"),
        (np.zeros((3, 9, 9), np.uint8), infer.Error, "1 to 4 channels"),
        (Image.new("RGB", (9, 9)), TypeError, "BGR"),
        (None, TypeError, "NoneType"),
    ]:
        with pytest.raises(error, match=words):
            classifier.classify(picture)
    with pytest.raises(TypeError, match="several pictures"):
        classifier.classify_batch(photo(9, 9))
    assert classifier.classify(BAG)[0].label == "Bag"


def test_wrong_options_are_named():
    for options, error, words in [
        ({"geometry": "crop"}, ValueError, "letterbox"),
        ({"resize": 2.5}, TypeError, "resize cannot be 2.5"),
        ({"threshold": 0.5}, TypeError, "threshold"),
    ]:
        with pytest.raises(error, match=words):
            infer.Classifier(*MODEL, **options)
    with pytest.raises(infer.Error, match="`classify`"):
        infer.Segmenter(*MODEL)


def test_importing_infer_needs_no_opencv():
    code = "import sys, infer; assert 'cv2' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_scores_are_interpolated_before_the_best_is_taken(files):
    model = files(source("x", 1, 3, 24, 32) + conv("x", "y", 5, "stride: 4"))
    segmenter = infer.Segmenter(*model, mean=127, scale=0.02)
    classes, shares = segmenter.segment(photo(50, 77))
    planes = [cv2.resize(plane, (77, 50)) for plane in segmenter.net.blobs["y"].data[0]]
    assert np.array_equal(classes, np.argmax(planes, axis=0))
    assert shares == pytest.approx(np.bincount(classes.ravel(), minlength=5) / classes.size)
    assert np.count_nonzero(shares) > 2


def test_a_mask_has_a_threshold_and_a_crop_leaves_pixels_unseen(files):
    model = files(source("x", 1, 1, 4, 4) + layer("ReLU", "x", "y"))
    picture = np.tile(np.arange(8, dtype=np.uint8), (4, 1))
    classes, shares = infer.Segmenter(*model, resize=4, threshold=4.5).segment(picture)
    assert classes[0].tolist() == [65535, 65535, 0, 0, 0, 1, 65535, 65535]
    assert shares.tolist() == [3 / 8, 1 / 8]


def window(kind, bottom, top, fields, outputs=3):
    return layer(kind, bottom, top, f"convolution_param {{ num_output: {outputs} {fields} }}")


POOL = layer("Pooling", "a", "p", "pooling_param { kernel_size: 2 stride: 2 }")
NETWORKS = {
    "padded": (1, conv("x", "a", 4) + conv("a", "b", 4) + conv("b", "y", 3)),
    "unpadded": (
        1,
        window("Convolution", "x", "a", "kernel_size: 5")
        + window("Convolution", "a", "y", "kernel_size: 3 dilation: 2"),
    ),
    "enlarging": (
        2,
        window("Convolution", "x", "a", "kernel_size: 3")
        + window("Deconvolution", "a", "y", "kernel_size: 4 stride: 2 pad: 3"),
    ),
    "down and up": (
        1,
        conv("x", "a", 3)
        + POOL
        + conv("p", "q", 3)
        + window("Deconvolution", "q", "u", "kernel_size: 4 stride: 2 pad: 1")
        + layer("Eltwise", "u a", "y"),
    ),
}


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("size", [(1, 1), (5, 61), (47, 38)])
def test_tiles_give_the_untiled_result(files, name, size):
    factor, layers = NETWORKS[name]
    model, picture = files(source("x", 1, 3, 16, 16) + layers), photo(*size) // 8 + 112
    whole = infer.PictureTransformer(*model, mean=128, tile=0).transform(picture)
    assert whole.shape == (factor * size[0], factor * size[1], 3)
    assert np.mean((whole > 0) & (whole < 255)) > 0.5
    for tile in 1, 7, 16:
        tiled = infer.PictureTransformer(*model, mean=128, tile=tile).transform(picture)
        assert np.abs(tiled.astype(int) - whole).max() <= 1
        assert np.count_nonzero(tiled != whole) <= 1 + whole.size // 1000


def test_the_result_is_one_forward_with_the_preprocessing_undone(files):
    model, picture = files(source("x", 1, 3, 16, 16) + NETWORKS["unpadded"][1]), photo(20, 30) // 8
    found = infer.PictureTransformer(*model, rgb=True, mean=[9, 16, 20], scale=0.5).transform(
        picture
    )
    padded = np.pad(picture[..., ::-1], [(4, 4), (4, 4), (0, 0)], "edge")
    output = infer.Net(*model).forward([((padded - [9, 16, 20]) * 0.5).transpose(2, 0, 1)])["y"]
    expected = (output[0].transpose(1, 2, 0) * 2 + [9, 16, 20])[..., ::-1].clip(0, 255)
    assert np.abs(found - expected).max() < 0.51


def test_a_network_for_brightness_keeps_the_colours(files):
    model = files(source("x", 1, 1, 8, 8) + layer("Power", "x", "y", "power_param { shift: 10 }"))
    picture = np.full((6, 9, 3), (20, 100, 200), np.uint8)
    brighter = infer.PictureTransformer(*model, upscale=3).transform(picture)
    assert np.array_equal(brighter, np.full((18, 27, 3), (30, 110, 210)))
    grey = infer.PictureTransformer(*model, grey=True).transform(picture)
    assert np.array_equal(grey, np.full((6, 9), 131))


def test_a_layer_that_sees_the_whole_picture_is_named(files):
    model = files(source("x", 1, 3, 8, 8) + layer("MVN", "x", "y"))
    with pytest.warns(UserWarning, match='"y" .MVN. may look at the whole picture'):
        infer.PictureTransformer(*model)
