"""For an installed libinfer[cuda]: NVIDIA's libraries come from this environment. Needs no GPU."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

import infer


def check(paths):
    libraries = {Path(path).resolve() for path in paths if re.search("libcu(dnn|blas)", path)}
    assert {"libcudnn_graph.so.9", "libcublasLt.so.13"} <= {each.name for each in libraries}
    assert all(each.is_relative_to(Path(sys.prefix).resolve()) for each in libraries), libraries


with contextlib.suppress(infer.Error):
    infer.list_gpus()
check(Path("/proc/self/maps").read_text().split())

command = [Path(sys.executable).with_name("infer"), "device_query"]
log = subprocess.run(
    command, env=os.environ | {"LD_DEBUG": "libs"}, stderr=subprocess.PIPE, text=True, check=True
).stderr
check(re.findall(r"calling init: (\S+)", log))
print("the module and the command use the environment's libraries")
