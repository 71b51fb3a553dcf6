"""The manual's commands and Python run, and its C and C++ compile."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import manual
from conftest import BUILD, ROOT
from manual import Block, blocks_of, prose_of
from manual_folder import write_folder

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "models/README.md"]
# tests/package/manual_test.sh and test_lowered_layers.py follow that page.
PAGES.remove(ROOT / "docs/plugins.md")
BLOCKS = [block for page in PAGES for block in blocks_of(page)]


def name_of(page: Path) -> str:
    return str(page.relative_to(ROOT))


@pytest.fixture(scope="module")
def files(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("manual")
    write_folder(path)
    return path


@pytest.fixture
def folder(files: Path, tmp_path: Path) -> Path:
    shutil.copytree(files, tmp_path, symlinks=True, dirs_exist_ok=True)
    return tmp_path


def follow(page: Path, folder: Path) -> subprocess.CompletedProcess[str]:
    """In a process of its own, since a page may replace modules or change the device."""
    path = f"{folder}/build/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    return subprocess.run(
        [sys.executable, manual.__file__, page],
        cwd=folder,
        env=os.environ | {"PATH": path, "PKG_CONFIG_PATH": f"{folder}/build"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.parametrize("page", sorted({b.page for b in BLOCKS if b.runs}), ids=name_of)
def test_the_commands_and_the_python_run(page: Path, folder: Path) -> None:
    done = follow(page, folder)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("block", "error"),
    [
        ("sh\ncat absent | cat\nprintf done", "page.md:2 exits with 1"),
        ("console\n$ printf one\ntwo", "page.md:2 exits with 0 and prints\none"),
        ("python\n\nabsent", 'page.md", line 3'),
        ("sh\nprintf one && true", "page.md:2 uses true, so it needs"),
        ("sh\nprintf $(true)", "page.md:2 uses true, so it needs"),
        ("python\nprint('ray')", "page.md:2 uses ray, so it needs"),
    ],
    ids=["status", "output", "exception", "command", "nested command", "word"],
)
def test_a_wrong_block_is_noticed(block: str, error: str, folder: Path) -> None:
    page = folder / "page.md"
    page.write_text(f"```{block}\n```\n")
    done = follow(page, folder)
    assert done.returncode == 1
    assert error in done.stderr


def only_compiled(block: Block) -> bool:
    """Whether it is C or C++ that none of its page's commands builds."""
    commands = " ".join(each.text for each in blocks_of(block.page) if each.runs)
    return block.language in ("c", "cpp") and block.file_name not in commands.split()


def source_of(block: Block) -> str:
    """A block that defines no function is put into one, with what such fragments leave out."""
    place = f'\n#line {block.line} "{block.page}"\n'
    if re.search(r"^[\w:]+ \w+\(.*\) \{", block.text, re.MULTILINE):
        return place + block.text
    include = re.compile(r"^#include.*", re.MULTILINE)
    includes = [*include.findall(block.text), "#include <algorithm>", "#include <iostream>"]
    body = place + include.sub("", block.text)
    return "\n".join([*includes, f"void Fragment(std::span<const float> pixels) {{{body}}}"])


@pytest.mark.parametrize("block", [b for b in BLOCKS if only_compiled(b)], ids=str)
def test_the_code_compiles(block: Block) -> None:
    compiler = {"c": "cc -x c -std=c99", "cpp": "c++ -x c++ -std=c++20"}[block.language].split()
    opencv = subprocess.check_output(["pkg-config", "--cflags", "opencv4"], text=True).split()
    command = [*compiler, f"-I{ROOT}/include", f"-I{BUILD}/include", *opencv, "-fsyntax-only", "-"]
    subprocess.run(command, input=source_of(block), text=True, check=True)


@pytest.mark.parametrize("block", [b for b in BLOCKS if b.language == "json"], ids=str)
def test_the_json_is_valid(block: Block) -> None:
    assert json.loads(block.text)


def test_no_block_is_overlooked() -> None:
    """As one would be that is marked `bash`, or that is never closed."""
    known = "sh", "console", "python", "c", "cpp", "json", "cmake", "protobuf", "text"
    assert [str(block) for block in BLOCKS if block.language not in known] == []
    assert [page for page in PAGES if "```" in prose_of(page)] == []
