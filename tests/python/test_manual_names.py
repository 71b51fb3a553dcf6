"""What the manual names exists: flags, identifiers, Python's arguments, files and headings."""

import ast
import functools
import pkgutil
import re
import subprocess
from pathlib import Path

import pytest

import infer
from conftest import BUILD, ROOT
from manual import PROGRAMS, blocks_of, commands_of, prose_of

FOLDERS = "cmake docs examples include layers models presets python src tests tools"
PATTERNS = "*.md", "docs/*.md", "examples/README.md", "models/README.md"
PAGES = sorted(str(page.relative_to(ROOT)) for each in PATTERNS for page in ROOT.glob(each))
# Add to these a name that the manual gives rightly, although the project does not have it.
FOREIGN = {"-dev", "-fno-trapping-math", "errors=", "shift_jis"}
FOREIGN |= {"convert_imageset", "merge_bn", "train_val", "addLayer", "forwardAsync"}
HIDDEN_FLAGS = {"-phase"}

each_page = pytest.mark.parametrize("page", [ROOT / name for name in PAGES], ids=PAGES)


def spans_of(page: Path) -> list[str]:
    """What the running text sets in backticks."""
    return re.findall(r"`([^`]+)`", prose_of(page).replace("\n", " "))


def find(pattern: str, page: Path) -> set[str]:
    return {name for span in spans_of(page) for name in re.findall(pattern, span)} - FOREIGN


@functools.cache
def help_of(program: str, *command: str) -> str:
    return subprocess.check_output([BUILD / "bin" / program, *command, "-help"], text=True)


def flags_of(*command: str) -> set[str]:
    return set(re.findall(r"^  (?:-h,)?(-[\w-]+)", help_of(*command), re.MULTILINE))


def infer_commands() -> list[str]:
    return re.findall(r"^  ([a-z_]+)  ", help_of("infer"), re.MULTILINE)


@each_page
def test_each_command_has_its_flags(page: Path) -> None:
    """Also in the blocks that are not run, in summaries of usage, and in the running text."""
    blocks = [b for b in blocks_of(page) if b.language in ("sh", "console", "text")]
    scripts = [script for block in blocks for script, _ in block.scripts()] + spans_of(page)
    ours = re.compile(rf"\b({'|'.join(PROGRAMS)}) ")
    for program, *words in commands_of("\n".join(filter(ours.search, scripts))):
        if program not in PROGRAMS or not words:
            continue
        command = [program]
        if program == "infer" and words[0].islower() and not words[0].startswith("-"):
            assert words[0] in infer_commands()
            command.append(words[0])
        used = re.findall(r"(?:^| )\[?-?(-[a-z][\w-]*)", " ".join(words))
        assert set(used) - flags_of(*command) == set(), " ".join([program, *words])


@each_page
def test_some_program_has_each_flag(page: Path) -> None:
    commands = [[program] for program in PROGRAMS] + [["infer", c] for c in infer_commands()]
    flags = {flag for command in commands for flag in flags_of(*command)}
    assert find(r"^-[a-z][\w-]*", page) - flags - HIDDEN_FLAGS == set()


@functools.cache
def words_of_the_source() -> set[str]:
    files = [file for folder in FOLDERS.split() for file in (ROOT / folder).rglob("*")]
    files += [ROOT / "CMakeLists.txt", ROOT / "pyproject.toml"]
    sources = [file for file in files if file.is_file() and file.suffix not in (".md", ".pyc")]
    text = " ".join(f"{f.relative_to(ROOT)} {f.read_text(errors='ignore')}" for f in sources)
    return set(re.findall(r"\w+", text))


@each_page
def test_the_source_has_each_identifier(page: Path) -> None:
    """That is a word with an underscore or an inner capital, and no wildcard after it."""
    examples = " ".join(block.text for block in blocks_of(page) if block.file_name)
    names = find(r"(?<![\w-])(?!\d)\w*(?:[a-zA-Z]_[a-zA-Z]|[a-z][A-Z])\w*\b(?![*…]|\.\.\.)", page)
    assert names - words_of_the_source() - set(re.findall(r"\w+", examples)) == set()


@functools.cache
def python_keywords() -> set[str]:
    """The names of all parameters, and all strings, since `**options` are listed as strings."""
    files = ROOT.glob("python/infer/**/*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    keywords = {f"{node.arg}=" for node in nodes if isinstance(node, ast.arg)}
    return keywords | {f"{node.value!s}=" for node in nodes if isinstance(node, ast.Constant)}


@each_page
def test_the_python_package_has_each_name(page: Path) -> None:
    modules = {module.name for module in pkgutil.iter_modules(infer.__path__)}
    assert find(r"(?<![\w/])infer\.(\w+)", page) - set(dir(infer)) - modules - {"hpp"} == set()
    assert find(r"(?:^|\(|, )([a-z_]+=)", page) - python_keywords() == set()


@each_page
def test_the_files_exist(page: Path) -> None:
    text = " ".join([*spans_of(page), *(block.text for block in blocks_of(page))])
    paths = re.findall(rf"(?<![\w/.-])(?:{FOLDERS.replace(' ', '|')})/[\w/.*-]*[\w*]", text)
    made = "models/resnet50"  # By its script.
    assert [p for p in paths if not any(ROOT.glob(p)) and not p.startswith(made)] == []


def anchors_of(page: Path) -> set[str]:
    """As GitHub derives them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_the_links_resolve(page: Path) -> None:
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page() -> None:
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", prose_of(ROOT / "README.md"), re.MULTILINE)
    assert sorted([*listed, "README.md"]) == PAGES
