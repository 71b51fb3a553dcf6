"""OpenCV's Model classes and the Net's reports. As in test_dnn.py, OpenCV 4 runs each test too."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import infer
from conftest import FASHION, conv, layer, noise, photo, source
from infer import dnn

MODULES = {"infer": dnn} | ({"opencv": cv2.dnn} if hasattr(cv2.dnn, "readNetFromCaffe") else {})
FILES = str(FASHION / "deploy.prototxt"), str(FASHION / "weights.caffemodel")


@pytest.fixture(params=MODULES)
def module(request):
    return MODULES[request.param]


def from_text(module, text):
    return module.readNetFromCaffe(np.frombuffer(text.encode(), np.uint8))


def test_classifies_from_files_or_from_a_net(module):
    bag = cv2.imread(str(FASHION / "pictures/bag.png"), 0)
    for arguments in FILES, FILES[::-1], [module.readNetFromCaffe(*FILES)]:
        model = module.ClassificationModel(*arguments)
        model.setInputScale(0.0111)
        model.setInputMean(73)
        for picture in bag, cv2.UMat(bag):
            assert model.classify(picture) == (8, pytest.approx(1, abs=0.01))
    model.setOutputNames(["logits"])
    assert model.classify(bag)[1] > 2
    model.setEnableSoftmaxPostProcessing(True)
    assert model.classify(bag)[1] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("crop", [False, True])
def test_preprocesses_as_blob_from_image(module, crop):
    model = module.Model(from_text(module, source("x", 1, 3, 4, 4) + layer("AbsVal", "x", "y")))
    picture = photo(20, 30)
    model.setInputParams(scale=0.5, size=(6, 5), mean=(1, 20, 40), swapRB=True, crop=crop)
    expected = np.abs(cv2.dnn.blobFromImage(picture, 0.5, (6, 5), (1, 20, 40), True, crop))
    assert_allclose(model.predict(picture)[0], expected)
    model.setInputScale((0.5, 1, 2))
    assert_allclose(model.predict(picture)[0], expected * np.reshape([1, 2, 4], (3, 1, 1)))
    model.setInputParams(scale=2)
    with pytest.raises(cv2.error, match="Input size not specified"):
        model.predict(picture)


def test_segments(module, files):
    text = source("x", 1, 3, 6, 8) + conv("x", "y", 5)
    picture = photo(6, 8)
    scores = infer.Net(*files(text)).forward(picture.transpose(2, 0, 1)[None])["y"]
    mask = module.SegmentationModel(*files(text)).segment(picture)
    assert mask.dtype == np.uint8
    assert_array_equal(mask, scores[0].argmax(axis=0))


def test_detects(module):
    # The first four pixels are the offsets, and the last two the scores, of one prior box.
    text = (
        source("x", 1, 1, 6, 6)
        + layer("Flatten", "x", "f")
        + layer("Slice", "f", "l c rest", "slice_param { slice_point: 4 slice_point: 6 }")
        + layer("Silence", "rest", "", name="silence")
        + layer("Pooling", "x", "one", "pooling_param { pool: MAX global_pooling: true }")
        + layer("PriorBox", "one x", "p", "prior_box_param { min_size: 3 variance: 0.1 }")
        + layer(
            "DetectionOutput",
            "l c p",
            "d",
            """detection_output_param { num_classes: 2 share_location: true background_label_id: 0
            nms_param { nms_threshold: 0.4 } code_type: CENTER_SIZE keep_top_k: 3 }""",
        )
    )
    model = module.DetectionModel(from_text(module, text))
    model.setOutputNames(["d"])
    model.setInputScale(1 / 250)
    picture = np.zeros((6, 6), np.uint8)
    picture[0, 5] = 200
    classes, scores, boxes = model.detect(picture.repeat(7, axis=0).repeat(21, axis=1))
    assert (classes.tolist(), boxes.tolist(), boxes.dtype) == ([1], [[31, 10, 64, 22]], np.int32)
    assert_allclose(scores, [0.8], atol=1e-6)
    assert model.detect(picture, confThreshold=0.9) == ((), (), ())
    with pytest.raises(cv2.error, match="Unknown output layer type"):
        module.DetectionModel(*FILES).detect(picture)


def test_gives_all_tops_of_a_layer(module):
    halves = layer("Slice", "x", "a b", "slice_param { slice_point: 2 }", "s")
    net = from_text(module, source("x", 1, 4) + halves)
    net.setInput(cv2.UMat(np.float32([[1, 2, 3, 4]])))
    for tops in net.forward(None, "s"), net.forwardAndRetrieve(["s"])[0]:
        assert [top.tolist() for top in tops] == [[[1, 2]], [[3, 4]]]
    assert net.forward(None).tolist() == [[1, 2]]


def test_no_list_of_names_leaves_the_one_name():
    net = from_text(dnn, source("x", 1, 1) + layer("AbsVal", "x", "a") + layer("Exp", "a", "b"))
    net.setInput(np.float32([[-2]]))
    assert net.forward("a", outBlobNames=None).tolist() == [[2]]
    assert net.forward(outputName="a", outBlobNames=None).tolist() == [[2]]


def test_describes_the_layers(module):
    net = module.readNetFromCaffe(*FILES)
    net.enableFusion(False)
    net.enableWinograd(False)
    assert net.getLayerTypes()[:2] + net.getLayerTypes()[-1:] == (
        "BatchNorm",
        "Convolution",
        "__NetInputLayer__",
    )
    assert (net.getLayersCount("Convolution"), net.getLayersCount("LRN")) == (3, 0)
    assert net.getFLOPS((1, 1, 28, 28)) == 8912872
    assert net.getFLOPS([(2, 1, 28, 28)]) == 2 * 8912872
    assert net.getFLOPS(net.getLayerId("conv1"), (1, 1, 28, 28)) == 476672


def test_times_the_layers(module):
    net = module.readNetFromCaffe(*FILES)
    net.setInput(noise(1, 1, 28, 28))
    net.forward()
    total, times = net.getPerfProfile()
    assert len(times) == len(net.getLayerNames())
    assert times.sum() == pytest.approx(total)
    assert times[net.getLayerId("conv2") - 1] > 0
    assert times[net.getLayerId("conv2/relu") - 1] == 0  # It is fused.


def test_follows_opencvs_number_of_threads():
    net, before = dnn.readNetFromCaffe(*FILES), cv2.getNumThreads()
    net.setInput(noise(1, 1, 28, 28))
    try:
        for asked, expected in (0, 1), (1000, infer.Net(FILES[0]).threads), (1, 1):
            cv2.setNumThreads(asked)
            net.forward()
            assert [engine.threads for engine, _ in net._engines.values()] == [expected]
    finally:
        cv2.setNumThreads(before)
