#!/usr/bin/env python3
"""Prints the copyright notices of the Debian libraries that a repaired wheel bundles.

wheel_notices.py FOLDER_OF_THE_BUNDLED_LIBRARIES
"""

import re
import subprocess
import sys
from pathlib import Path


def package_of(bundled: Path) -> str:
    name = re.sub(r"-[0-9a-f]{8}\.", ".", bundled.name)  # auditwheel adds a hash.
    found = subprocess.run(["dpkg", "--search", f"*/{name}"], capture_output=True, text=True)
    if found.returncode != 0:
        sys.exit(f"{name} is not from a Debian package, so its licence is unknown")
    return found.stdout.split(":")[0]


def main() -> None:
    print("The libraries in libinfer.libs are Debian's. `apt-get source PACKAGE` gives their code.")
    files = [
        Path("/usr/share/doc", package, "copyright")
        for package in sorted(set(map(package_of, Path(sys.argv[1]).iterdir())))
    ]
    cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", "".join(map(Path.read_text, files)))
    for file in files + sorted(filter(Path.exists, set(map(Path, cited)))):
        print(f"\n===== {file} =====\n\n{file.read_text()}")


if __name__ == "__main__":
    main()
