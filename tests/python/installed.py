"""For a package that pip has installed: its command, its HDF5 reader, and C++ plug-ins.

tools/test_wheel.sh runs this, with PLUGIN set to a build of examples/plugin.
"""

import ctypes
import os
import signal
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import infer
from conftest import FASHION, ROOT, layer, noise, source

COMMAND = Path(sys.executable).with_name("infer")
MODEL = ["-model", FASHION / "deploy.prototxt", "-weights", FASHION / "weights.caffemodel"]
CROP = ROOT / "examples/plugin/net.prototxt"


def test_it_is_the_installed_package():
    assert Path(infer.__file__).is_relative_to(sys.prefix)


def test_the_command_gives_what_the_module_gives(tmp_path):
    picture = noise(1, 1, 28, 28)
    output = tmp_path / os.fsdecode(b"not UTF-8: \xff.npy")
    np.save(tmp_path / "x.npy", picture)
    flags = ["-input", tmp_path / "x.npy", "-output", f"prob={output}"]
    subprocess.run([COMMAND, "run", *MODEL, *flags], check=True)
    expected = infer.Net(MODEL[1], MODEL[3]).forward(picture)["prob"]
    np.testing.assert_array_equal(np.load(output), expected)


@pytest.mark.parametrize(("flags", "status"), [(["-model", "absent"], 1), (["-wrong"], 2)])
def test_the_command_reports_errors(flags, status):
    done = subprocess.run([COMMAND, "inspect", *flags], capture_output=True, text=True)
    assert done.returncode == status
    assert done.stderr.startswith("infer: ")


def test_ctrl_c_ends_the_command(tmp_path):
    os.mkfifo(model := tmp_path / "model")
    with (
        subprocess.Popen(
            [COMMAND, "inspect", "-model", model],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as command,
        model.open("w"),
    ):  # Returns once the program has opened the other end.
        command.send_signal(signal.SIGINT)
        assert command.wait(30) == -signal.SIGINT


def test_reads_compressed_hdf5_weights(tmp_path):
    with h5py.File(tmp_path / "weights.h5", "w") as file:
        file.create_dataset("data/y/0", data=[2.0, 3.0], compression="gzip")
    model = source("x", 1, 2) + layer("Scale", "x", "y")
    net = infer.Net(model.encode(), tmp_path / "weights.h5")
    assert net.forward(np.array([[1, 10]]))["y"].tolist() == [[2, 30]]


def test_a_plugin_runs_and_its_errors_arrive():
    infer.load_plugin(os.environ["PLUGIN"])
    net = infer.Net(CROP)
    inputs = {"map": np.arange(20).reshape(1, 1, 4, 5), "picture": np.zeros((1, 3, 2, 3))}
    assert net.forward(inputs)["cropped"].ravel().tolist() == [6, 7, 8, 11, 12, 13]
    with pytest.raises(infer.Error, match="cannot cut"):
        net.forward(inputs | {"picture": np.zeros((1, 3, 9, 9))})
    # With a second C++ runtime in the module, the plug-in's would still count that exception.
    assert ctypes.CDLL("libstdc++.so.6")._ZSt19uncaught_exceptionsv() == 0


def test_the_command_loads_a_plugin():
    flags = ["-plugin", os.environ["PLUGIN"], "-model", CROP]
    assert "CropCenter" in subprocess.check_output([COMMAND, "inspect", *flags], text=True)
