import gc
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import infer
from conftest import BUILD, FASHION, SMALL, conv, layer, noise, source

X = noise(1, 3, 6, 6)


def test_gives_what_the_program_gives(files, tmp_path):
    model, weights = files()
    np.save(tmp_path / "x.npy", X)
    flags = ["-model", model, "-weights", weights, "-input", "x=x.npy", "-output", "y=y.npy"]
    subprocess.run([BUILD / "bin/infer", "run", *flags], cwd=tmp_path, check=True)
    for net in (
        infer.Net(model, weights),
        infer.Net(Path(model).read_bytes(), Path(weights).read_bytes(), threads=3),
    ):
        assert_array_equal(net.forward(X)["y"], np.load(tmp_path / "y.npy"))


def test_describes_itself(files):
    net = infer.Net(*files('name: "small"' + SMALL), threads=2)
    assert (net.name, net.inputs, net.outputs) == ("small", ("x",), ("y",))
    assert list(net.blobs) == ["x", "a", "b", "y"]
    assert net.layer("scale")[:4] == ("scale", "Scale", ("a",), ("a",))
    assert [weight.shape for weight in net.layer("conv").weights] == [(4, 3, 3, 3), (4,)]
    assert (net.device, net.threads) == ("cpu", 2)
    net.threads = 1
    net.prepare()
    net.forward()
    report = net.report()
    assert (str(report), net.threads) == ("ran 5 layers on the CPU", 1)
    assert (report.device, report.layers_on_gpu, len(report.layers_on_cpu)) == ("cpu", (), 5)


def test_takes_any_shape_type_and_strides(files):
    net = infer.Net(*files())
    pixels = (np.arange(2 * 5 * 4 * 3) % 7).astype(np.uint8).reshape(2, 5, 4, 3)
    strided = pixels.transpose(0, 3, 1, 2)
    expected = net.forward(np.ascontiguousarray(strided, np.float32))["y"]
    assert expected.shape == (2, 2, 5, 4)
    for given in strided, strided.astype(">f8"), strided.tolist(), {"x": strided}:
        assert_array_equal(net.forward(given)["y"], expected)


def test_takes_a_large_input_and_one_that_is_its_own_memory():
    net = infer.Net((source("x", 1) + layer("Power", "x", "y")).encode(), threads=3)
    x = noise(100_003)
    assert_array_equal(net.forward(x)["y"], x)
    assert_array_equal(net.forward(net.blobs["x"].data[7:])["y"], x[7:])
    assert_array_equal(net.blobs["x"].data, x[7:])


def test_results_are_copies_unless_views_are_asked_for(files):
    net = infer.Net(*files())
    kept, view = net.forward(X)["y"], net.forward(copy=False)["y"]
    assert_array_equal(kept, view)
    later = net.forward(-X)["y"]
    assert_array_equal(view, later)
    assert not np.array_equal(kept, later)


def test_views_stay_true_and_keep_their_memory(files):
    net, plain = infer.Net(*files()), infer.Net(*files(), reference=True)
    pixels, inner = net.blobs["x"].data, net.blobs["a"].data
    for seed in range(4):
        pixels[...] = noise(*X.shape, seed=seed)
        net.forward()
        plain.forward(pixels)
        assert_allclose(inner, plain.blobs["a"].data, atol=1e-5)

    before, blob = inner.copy(), net.blobs["b"]
    net.forward(noise(9, 3, 60, 60))
    del net
    gc.collect()
    assert_array_equal(inner, before)
    assert blob.data.shape == (9, 2, 60, 60)


def test_an_inner_blob_is_that_of_the_last_forward(files):
    net, plain = infer.Net(*files()), infer.Net(*files(), reference=True)
    for seed, look in enumerate([True, False, False, False, True, True]):
        x = noise(*X.shape, seed=seed)
        net.forward(x)
        plain.forward(x)
        net.blobs["x"].data[...] = 0
        if look:
            assert_allclose(net.blobs["a"].data, plain.blobs["a"].data, atol=1e-5)


def test_an_edit_through_a_view_counts_however_late(files):
    net, plain = infer.Net(*files()), infer.Net(*files(), reference=True)
    views = [each.layer("conv").weights[0].data for each in (net, plain)]
    for _ in range(3):
        before = net.forward(X)["y"]
    views[0].flat[5] = views[1].flat[5] = 9
    del views
    for _ in range(3):
        assert_allclose(net.forward(X)["y"], plain.forward(X)["y"], atol=1e-5)
    assert not np.allclose(before, net.forward(X)["y"])
    assert net.layer("conv").weights[0].data.flat[5] == 9


def test_clones_run_side_by_side_and_keep_edits_apart(files):
    net = infer.Net(*files(), threads=1)
    expected = [net.forward(noise(*X.shape, seed=seed))["y"] for seed in range(40)]

    def check(each):
        for seed, answer in enumerate(expected):
            assert_array_equal(each.forward(noise(*X.shape, seed=seed))["y"], answer)

    edited = net.clone()
    edited.layer("b").weights[1].data[0] += 1
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, [net.clone(), net.clone(), net, net]))
    assert not np.allclose(edited.forward(X)["y"], expected[0])


def test_forward_releases_the_gil():
    """With no switching of threads but by a release, the other thread can run only in forward."""
    net = infer.Net(
        (source("x", 1, 16, 32, 32) + conv("x", "y", 16)).encode(), use_fillers=True, threads=1
    )
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    interval = sys.getswitchinterval()
    other.start()
    sys.setswitchinterval(1000)
    try:
        go.set()
        for _ in range(10_000):
            if not ran:
                net.forward(copy=False)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def answer_in_worker(seed):
    return FORKED.forward(noise(4, 3, 40, 40, seed=seed))["y"]


def test_works_after_a_fork(files):
    global FORKED
    FORKED = infer.Net(*files(), threads=3)
    expected = [answer_in_worker(seed) for seed in range(4)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_array_equal(pool.map_async(answer_in_worker, range(4)).get(120), expected)


def test_runs_a_part(files):
    net = infer.Net(*files())
    net.forward(X)
    net.forward_from_to(1, 1)
    assert net.blobs["a"].data.min() < 0
    net.blobs["b"].data[...] = 0
    net.forward_from_to(5, 5)
    assert_array_equal(net.blobs["y"].data, 0.5)


def test_refuses_and_stays_usable(files, tmp_path):
    model, weights = files()
    net = infer.Net(model)
    assert net.layers_without_weights() == ["conv", "scale", "b"]
    with pytest.raises(infer.Error, match=r'net.prototxt:2: layer "conv".*needs weights'):
        net.forward(X)
    with pytest.raises(infer.Error, match="swapped"):
        net.load(model)
    net.load(weights)
    expected = net.forward(X)["y"]
    for bad, error, words in [
        ({"z": X}, infer.Error, '"z" is not an input'),
        (X[:, :2], infer.Error, 'layer "conv"'),
        (X * 1j, TypeError, "complex"),
    ]:
        with pytest.raises(error, match=words):
            net.forward(bad)
    with pytest.raises(infer.Error, match="limit"):
        net.blobs["x"].reshape(1, 2**40)
    with pytest.raises(infer.Error, match="cannot write"):
        net.save(tmp_path / "no" / "file")
    with pytest.raises(TypeError, match="clone it"):
        pickle.dumps(net)
    assert_array_equal(net.forward(X)["y"], expected)


def test_a_name_that_is_not_utf8_reaches_the_error():
    with pytest.raises(infer.Error, match=r"caf\\xe9"):
        infer.Net((source("x", 1) + layer("ReLU", r"caf\351", "y")).encode())


def test_a_gpu_that_is_missing_is_an_error_unless_overridden(files, monkeypatch):
    with pytest.raises(ValueError, match="gpu:N"):
        infer.Net(*files(), device="cuda")
    with pytest.raises(infer.Error, match="INFER_DEVICE=cpu"):
        infer.Net(*files(), device="gpu:99").forward(X)
    monkeypatch.setenv("INFER_DEVICE", "cpu")
    assert infer.Net(*files(), device="gpu:99").device == "cpu"


def python(code, **environment):

    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_runs_on_the_stand_in_gpu(files):
    code = f"""
import infer, numpy as np
net = infer.Net(*{files()})
pixels = net.blobs["x"].data
for value in 1, 2:
    infer.set_mode_gpu()
    pixels[...] = value
    on_gpu = net.forward()["y"]
    print(net.device, str(net.report()).split(" (")[0], infer.list_gpus()[0].ordinal)
    infer.set_mode_cpu()
    np.testing.assert_allclose(on_gpu, net.forward()["y"], atol=1e-5)
"""
    module = BUILD / "lib/libinfer_stand_in.so"
    if not module.exists():
        pytest.skip("the stand-in GPU is built with the C++ tests")
    assert python(code, INFER_CUDA_MODULE=module) == "gpu:0 ran 5 of 5 layers on GPU 0 0\n" * 2


def test_importing_needs_only_numpy_and_starts_nothing():
    code = """
import sys, infer, infer.caffe, infer.dnn
print([name for name in ("cv2", "PIL", "google.protobuf", "ray", "caffe") if name in sys.modules])
print("libinfer_cuda" in open("/proc/self/maps").read())
"""
    assert python(code) == "[]\nFalse\n"


def test_a_daemon_thread_may_be_in_forward_at_exit(files):
    code = f"""
import infer, threading, time
net = infer.Net(*{files()})
def spin():
    while True:
        net.forward()
threading.Thread(target=spin, daemon=True).start()
time.sleep(0.05)
print("done")
"""
    assert python(code) == "done\n"


def test_refuses_a_plugin_of_another_release():
    plugin = BUILD / "lib/libold_plugin.so"
    if not plugin.exists():
        pytest.skip("that plug-in is built with the C++ tests")
    with pytest.raises(infer.Error, match="build it again"):
        infer.load_plugin(plugin)


def test_the_demo_is_that_of_classify():
    picture = FASHION / "pictures/sneaker.png"
    assert_array_equal(np.load(Path(infer.__file__).with_name("sneaker.npy")), Image.open(picture))
    files = [FASHION / "deploy.prototxt", FASHION / "weights.caffemodel", picture]
    expected = subprocess.check_output([BUILD / "bin/classify", *files], text=True)
    assert subprocess.check_output([sys.executable, "-m", "infer", "--demo"], text=True) == expected


def test_refuses_one_stage_that_is_not_in_a_list():
    with pytest.raises(TypeError, match=r"write \['deploy'\]"):
        infer.Net(b"", stages="deploy")
