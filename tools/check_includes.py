"""Checks that no folder includes one above it. docs/architecture.md explains the order."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

ENGINE = [
    ["src/os"],
    ["src/core"],
    ["src/format", "src/plan"],
    ["src/cpu", "src/gpu", "src/onnx"],
    ["src/net/weights"],
    ["src/net/graph"],
    ["src/net/run"],
    ["src/net"],
    ["src/dnn"],
]
"""From the bottom up. Each may include the rows before its own."""

PLUMBING = ["src/os", "src/core"]
TEXT = [f"src/format/{name}.hpp" for name in ("text", "text_file", "wrong_file")]

OTHERS = {
    "include": [],
    "examples": [],
    "layers": [*PLUMBING, "src/plan", "src/gpu", "src/onnx", "src/net/graph/builtin_types.hpp"],
    "src/cuda": [*PLUMBING, "src/plan", "src/gpu"],
    "src/hdf5": [*PLUMBING, "src/format"],
    "src/caffe": PLUMBING,
    "src/vision/shared": [*PLUMBING, *TEXT],
    "src/vision": [*PLUMBING, "src/vision/shared"],
    "tools": [*PLUMBING, *TEXT, "src/format/npy_header.hpp", "src/vision/shared/overrides.hpp"],
    "tools/bench": [*PLUMBING, "src/cpu", "tools"],
    "python": ["src"],
}
"""What each of these may include, besides itself and the public headers."""

ALLOWED = OTHERS | {
    folder: [lower for row in ENGINE[:level] for lower in row]
    for level, row in enumerate(ENGINE)
    for folder in row
}


def folder_of(path: str) -> str:
    """The innermost of the known folders that it lies in, or an empty string."""
    return max((f for f in ALLOWED if path.startswith(f + "/")), key=len, default="")


def faults(file: Path) -> Iterator[str]:
    path = file.relative_to(ROOT).as_posix()
    own = folder_of(path)
    if not own:
        yield f"{path}: its folder has no rank in {Path(__file__).name}"
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        found = re.match(r'#include "((?:src|layers|tools|python|tests)/.*)"', line)
        if found and not {found[1], folder_of(found[1]), found[1].split("/")[0]} & {
            own,
            *ALLOWED[own],
        }:
            yield f"{path}:{number}: {own} must not include {found[1]}"


def main() -> int:
    roots = sorted({folder.split("/")[0] for folder in ALLOWED})
    files = (file for root in roots for file in sorted((ROOT / root).rglob("*")))
    found = [
        fault for f in files if f.suffix in (".cc", ".hpp", ".cu", ".h") for fault in faults(f)
    ]
    print(*found, sep="\n", end="\n" if found else "", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
