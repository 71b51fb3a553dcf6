#!/usr/bin/env python3
"""Reads the machine code of the CUDA module's kernels, which needs no GPU.

    check_machine_code.py build/lib/libinfer_cuda.so

It fails if any kernel uses local memory, as a spill does, or if a fast kernel divides integers or
lacks the vector loads and stores that it was written for. It needs cuobjdump and nvdisasm from
tools/requirements.txt.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# For each fast kernel: a pattern for its name, the bits of its widest loads and stores, and the
# fewest that any may have. The first row that matches counts, and matching none is an error.
WIDTHS = (
    (r"(Apply|Eltwise|GlobalPool|Normalize|Depthwise)<.*, 1>", 0, 0),
    (r"(Apply|Eltwise|GlobalPool|Normalize|Depthwise)<.*, [48]>", 128, 128),
    (r"WindowPool<.*, 1, 0>", 0, 0),
    (r"WindowPool<.*, [48], [023]>", 128, 128),
    (r"UnrolledDepthwise<.*>", 128, 128),
    (r"ImplicitGemm<.*>", 128, 0),  # It also has a path for an output that is not aligned.
    (r"PadChannels", 0, 0),
    (r"Lrn<.*>", 128, 64),  # It needs only four channels on either side.
    (r"Transpose<.*>", 128, 0),  # It also has a path for tensors that are not aligned.
    (r"Winograd(Input|Output)<2, 4>", 128, 128),
    (r"Winograd(Input|Output)<4, 2>", 64, 64),
    (r"Select|Suppress", 0, 0),
)

LOCAL_MEMORY = re.compile(r"\b(LDL|STL)\b")
DIVISION = re.compile(r"\bI2F(\.[US]\d\d)*\.RP\b")  # How each integer division starts.
GLOBAL_ACCESS = re.compile(r"\b(LDG|STG)\.E((?:\.\w+)*)")


def disassemble(module: str) -> Iterator[tuple[str, str, str]]:
    """Gives the architecture, the name and the code of each kernel."""
    wheels = [str(folder) for entry in sys.path for folder in Path(entry).glob("nvidia/*/bin")]
    environment = os.environ | {"PATH": os.pathsep.join([*wheels, os.environ["PATH"]])}
    listing = subprocess.check_output(["cuobjdump", "-sass", module], env=environment, text=True)
    listing = subprocess.check_output(["c++filt"], input=listing, text=True)
    for architecture, code in re.findall(
        r"code for (sm_\w+)(.*?)(?=code for sm_|\Z)", listing, re.S
    ):
        for function in code.split("Function : ")[1:]:
            signature, _, body = function.partition("\n")
            name = re.search(r"Run(?:Fast|Simple)<infer::gpu::(.*?) ?>\(", signature)
            yield architecture, (name[1] if name else signature).replace("infer::gpu::", ""), body


def bits_of(flags: str) -> int:
    width = re.search(r"\.[US]?(8|16|64|128)\b", flags)
    return int(width[1]) if width else 32


def faults(name: str, code: str) -> Iterator[str]:
    if LOCAL_MEMORY.search(code):
        yield "it uses local memory: a spill, or an array that is indexed at run time"
    if not name.startswith("fast::"):
        return
    name = name.removeprefix("fast::")
    if DIVISION.search(code):
        yield "it divides integers"
    rows = [(widest, least) for pattern, widest, least in WIDTHS if re.fullmatch(pattern, name)]
    if not rows:
        yield "WIDTHS does not say what to expect of it"
        return
    widest, least = rows[0]
    for instruction in "LDG", "STG":
        widths = [
            bits_of(flags) for kind, flags in GLOBAL_ACCESS.findall(code) if kind == instruction
        ]
        if max(widths, default=0) < widest:
            yield f"it has no {instruction} of {widest} bits"
        elif narrow := sum(bits < least for bits in widths):
            yield f"{narrow} of its {instruction} have fewer than {least} bits"


def main() -> int:
    kernels = list(disassemble(sys.argv[1]))
    found = [
        f"{name} for {architecture}: {fault}"
        for architecture, name, code in kernels
        for fault in faults(name, code)
    ]
    found += [
        f"there is no kernel like {pattern}"
        for pattern, *_ in WIDTHS
        if not any(re.fullmatch(f"fast::(?:{pattern})", name) for _, name, _ in kernels)
    ]
    # The simple kernels do divide, so this shows that a division would be seen.
    if not any(DIVISION.search(code) for _, _, code in kernels):
        found.append("no kernel at all seems to divide, so DIVISION no longer fits the listing")
    print(*found, f"machine code: {len(kernels)} kernels, {len(found)} faults", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
