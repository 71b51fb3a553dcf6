#!/usr/bin/env python3
"""Runs clang-tidy on C++ files, except where it has passed on the same input before.

    tidy.py BUILD_FOLDER FILE...

The input is the file, all that it includes, its compile command, the checks and the tool's version.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "infer" / "tidy"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest_of(file: str | Path) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def fingerprints(build: Path) -> dict[Path, str]:
    """Sums up the input of each file that the build compiles, wherever the checkout lies."""
    entries = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in entries if entry["file"].endswith(".cc")]  # Not nvcc's.
    database = build / "tidy_commands.json"
    database.write_text(json.dumps(entries))
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    scan = output_of(
        "clang-scan-deps-22", f"-compilation-database={database}", "-format=experimental-full"
    )
    shared = [output_of(TIDY, "--version").splitlines()[0], digest_of(ROOT / ".clang-tidy")]
    result = {}
    for unit in json.loads(scan)["translation-units"]:
        for command in unit["commands"]:
            file = Path(command["input-file"])
            parts = [
                *shared,
                commands[file].replace(str(ROOT), ""),
                *map(digest_of, command["file-deps"]),
            ]
            result[file] = hashlib.sha256("\n".join(parts).encode()).hexdigest()
    return result


def passes(file: Path, build: Path, fingerprint: str | None) -> bool:
    if fingerprint and (PASSED / fingerprint).exists():
        return True
    # A file that the build does not compile gets a neighbour's command, which may be for C++11.
    standard = [] if fingerprint else ["--extra-arg=-std=c++20"]
    done = subprocess.run(
        [TIDY, "-p", build, "--quiet", *standard, file], capture_output=True, text=True
    )
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
    elif fingerprint:
        (PASSED / fingerprint).touch()
    return done.returncode == 0


def main() -> int:
    build, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    PASSED.mkdir(parents=True, exist_ok=True)
    known = fingerprints(build)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda file: passes(file, build, known.get(file)), files))
    print(f"clang-tidy: {results.count(True)} files clean, {results.count(False)} with findings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
