import os
import subprocess
import sys

import cv2
import pytest

import infer
from conftest import FASHION

HAS_IMPORTER = hasattr(cv2.dnn, "readNetFromCaffe")
FILES = [
    str(FASHION / name) for name in ("deploy.prototxt", "weights.caffemodel", "pictures/bag.png")
]

PYCAFFE = """
import sys
import caffe, helper
from caffe.proto import caffe_pb2
from caffe import layers as L
import caffe.io
caffe.set_mode_gpu()
net = caffe.Net(sys.argv[1], sys.argv[2], caffe.TEST)
net.blobs["data"].data[...] = (caffe.io.load_image(sys.argv[3], False)[..., 0] * 255 - 73) * 0.0111
if __name__ == "__main__":
    print(net.forward()["prob"].argmax(), caffe_pb2 is caffe.io.caffe_pb2)
    sys.exit(3)
"""
OPENCV = """
import sys
import cv2
for net in cv2.dnn.readNetFromCaffe(*sys.argv[1:3]), cv2.dnn.readNet(sys.argv[2], sys.argv[1]):
    net.setInput(cv2.dnn.blobFromImage(cv2.imread(sys.argv[3], 0), 0.0111, (28, 28), 73))
    print(net.forward().argmax(), type(net).__module__.split(".")[0])
cv2.dnn_registerLayer("Mine", object)
try:
    cv2.dnn.readNet("absent.onnx")
except cv2.error as error:
    print("OpenCV(" in str(error))
"""
MODELS = """
import sys
import cv2
for model in (
    cv2.dnn_ClassificationModel(*sys.argv[1:3]),
    cv2.dnn.ClassificationModel(cv2.dnn.readNet(*sys.argv[1:3])),
    cv2.dnn.ClassificationModel(sys.argv[4]),
):
    model.setInputParams(0.0111, (28, 28), 73)
    print(model.classify(cv2.imread(sys.argv[3], 0))[0])
"""
POOL = """
import multiprocessing, sys
import caffe
def outputs(files):
    return list(caffe.Net(*files, caffe.TEST).forward())
if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[3]).Pool(2) as pool:
        print(pool.map(outputs, [sys.argv[1:3]] * 2))
"""


def python(*arguments):
    environment = os.environ | {"INFER_DEVICE": "cpu"}
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=environment, timeout=120
    )


def test_a_pycaffe_script_runs_unchanged(tmp_path):
    (tmp_path / "old.py").write_text(PYCAFFE)
    (tmp_path / "helper.py").touch()
    (tmp_path / "caffe.py").write_text("raise ImportError('a broken Caffe lies on the path')")
    done = python("-m", "infer", tmp_path / "old.py", *FILES)
    assert (done.stdout, done.stderr, done.returncode) == ("8 True\n", "", 3)


@pytest.mark.parametrize("way", ["run", "import first", "import last"])
def test_an_opencv_script_runs_unchanged(tmp_path, way):
    script = tmp_path / "old.py"
    start = {
        "run": "",
        "import first": "import infer.compat",
        "import last": "import cv2, infer.compat",
    }
    script.write_text(start[way] + OPENCV)
    done = python(*(["-m", "infer"] if way == "run" else []), script, *FILES)
    assert done.stdout == f"8 {'cv2' if HAS_IMPORTER else 'infer'}\n" * 2 + "True\n", done.stderr


def test_opencvs_model_classes_take_caffe_and_still_take_onnx(tmp_path):
    infer.Net(*FILES[:2]).export_onnx(onnx := tmp_path / "net.onnx")
    (tmp_path / "old.py").write_text(MODELS)
    done = python("-m", "infer", tmp_path / "old.py", *FILES, onnx)
    assert done.stdout == "8\n" * 3, done.stderr


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_of_processes_has_caffe_too(tmp_path, method):
    (tmp_path / "old.py").write_text(POOL)
    done = python("-m", "infer", tmp_path / "old.py", *FILES[:2], method)
    assert done.stdout == "[['prob'], ['prob']]\n", done.stderr


def test_nothing_is_patched_or_imported_unless_asked_for():
    code = """
import importlib.util, sys, infer, infer.caffe, infer.dnn, cv2
print(hasattr(cv2.dnn, "readNetFromCaffe"), importlib.util.find_spec("caffe"))
"""
    assert python("-c", code).stdout == f"{HAS_IMPORTER} None\n"
    assert python("-c", "import sys, infer.compat; print('cv2' in sys.modules)").stdout == "False\n"


def test_caffes_submodules_are_there_or_name_an_alternative():
    code = """
import sys, infer.compat, caffe.draw, caffe.net_spec
print("google.protobuf" in sys.modules, "pydot" in sys.modules)
from caffe.proto.caffe_pb2 import *
print(NetParameter(name="n").name, TEST)
for name in "caffe.coord_map", "caffe.absent":
    try:
        __import__(name)
    except ImportError as error:
        print(error)
"""
    assert python("-c", code).stdout.splitlines() == [
        "False False",
        "n TEST",
        "infer leaves this out: caffe.coord_map; give a Crop layer its offset, or use the AutoCrop "
        "layer",
        "No module named 'caffe.absent'",
    ]


def test_usage():
    assert python("-m", "infer").returncode == 2
    assert "absent.py: no such file" in python("-m", "infer", "absent.py").stderr
    assert "usage: " in python("-m", "infer", "-m", "json.tool", "--help").stdout
