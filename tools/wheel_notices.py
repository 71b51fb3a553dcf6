#!/usr/bin/env python3
"""Prints the copyright notices of the libraries that a repaired wheel bundles or has linked in.

wheel_notices.py FOLDER_OF_THE_BUNDLED_LIBRARIES
"""

import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

LINKED_IN = {
    "libaec-dev",
    "libcli11-dev",
    "libfmt-dev",
    "libgoogle-glog-dev",
    "libhdf5-dev",
    "libhwy-dev",
    "libprotobuf-dev",
    "nlohmann-json3-dev",
    "zlib1g-dev",
}
"""Debian's packages whose archives or headers become a part of the wheel's own files."""


def package_of(bundled: Path) -> str:
    name = re.sub(r"-[0-9a-f]{8}\.", ".", bundled.name)  # auditwheel adds a hash.
    found = subprocess.run(["dpkg", "--search", f"*/{name}"], capture_output=True, text=True)
    if found.returncode != 0:
        sys.exit(f"{name} is not from a Debian package, so its licence is unknown")
    return found.stdout.split(":")[0]


def main() -> None:
    print("The libraries in libinfer.libs, and those that are linked in, are Debian's.")
    print("`apt-get source PACKAGE` gives their code. nanobind is from PyPI.")
    print("libinfer_cuda.so, if present, has NVIDIA's CUDA runtime linked in, under the CUDA EULA.")
    packages = LINKED_IN | set(map(package_of, Path(sys.argv[1]).iterdir()))
    files = [Path("/usr/share/doc", package, "copyright") for package in sorted(packages)]
    cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", "".join(map(Path.read_text, files)))
    for file in files + sorted(filter(Path.exists, set(map(Path, cited)))):
        print(f"\n===== {file} =====\n\n{file.read_text()}")
    for part in importlib.metadata.files("nanobind") or []:
        if part.name == "LICENSE":
            print(f"\n===== {part} =====\n\n{part.read_text()}")


if __name__ == "__main__":
    main()
