import numpy as np
import pytest

import infer
from conftest import conv, layer, noise, source

WIDE = source("x", 1, 16, 4, 4) + conv("x", "a", 16, "stride: 2")
SAMPLES = [noise(1, 16, 4, 4, seed=seed) for seed in range(4)]


def test_calibrates_and_runs(files, tmp_path, monkeypatch):
    monkeypatch.setenv("INFER_INT8_LAYERS", "all")
    model, weights = files(WIDE + conv("a", "y", 16, "stride: 2"))
    net = infer.Net(model, weights)
    report = net.calibrate(iter(SAMPLES), tmp_path / "ranges")
    assert (report.int8_layers, report.fp32_layers) == (("a", "y"), ())
    assert 0 < report.errors["y"] < 0.05
    assert str(report).startswith("2 of 2 layers in int8")

    fast = infer.Net(model, weights, precision="int8", calibration=tmp_path / "ranges")
    expected = net.forward(SAMPLES[0])["y"]
    found = fast.clone().forward(SAMPLES[0])["y"]
    assert not np.array_equal(found, expected)
    np.testing.assert_allclose(found, expected, atol=0.05 * np.abs(expected).max())

    exact = net.calibrate([{"x": SAMPLES[0]}], tmp_path / "exact", max_error=0)
    assert exact.fp32_layers == ("a", "y")


def test_calibrates_around_a_layer_in_python(files, tmp_path):
    class Double(infer.Layer):
        def reshape(self, bottom, top):
            top[0].reshape(*bottom[0].shape)

        def forward(self, bottom, top):
            top[0].data[...] = 2 * bottom[0].data

    options = {"layer_types": {"Double": Double}}
    paths = files(WIDE + layer("Double", "a", "b") + conv("b", "y", 16), **options)
    report = infer.Net(*paths, **options).calibrate(SAMPLES, tmp_path / "ranges")
    assert report.int8_layers == ("a", "y")


def test_says_what_is_wrong(files, tmp_path):
    paths = files(WIDE)
    net = infer.Net(*paths)
    with pytest.raises(infer.Error, match="int8 needs"):
        infer.Net(*paths, precision="int8")
    with pytest.raises(TypeError, match="samples is a list"):
        net.calibrate(SAMPLES[0], tmp_path / "ranges")
    with pytest.raises(infer.Error, match="no samples"):
        net.calibrate([], tmp_path / "ranges")
    assert not (tmp_path / "ranges").exists()
