"""Reads the manual's pages, and follows one of them in the working directory.

    python manual.py PAGE

A block that starts with a file's name in a comment, such as `// app.cc`, is saved as that file.
The sh, console and python blocks are run in order. In a console block, `...` stands for any output.
A block that cannot run in CI has this comment on the line before it:

    <!-- not run: REASON -->
"""

import re
import shlex
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FENCE = re.compile(
    r"^(?: *<!-- not run: (?P<reason>[^\n]+) -->\n+)?"
    r"(?P<indent> *)```(?P<language>\S*)\n(?P<text>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
PROGRAMS = "classify", "detect", "segment", "transform", "infer"
# These two catch a block whose author forgot to mark it. Another command might install or download
# something, and a local Ray queries the clouds' metadata addresses unless test_ray.py starts it.
HARMLESS = {*PROGRAMS, "python", "python3", "c++", "cc", "pkg-config", "app"}
HARMLESS |= {"cat", "cd", "cp", "mkdir", "printf"}
HARMFUL = re.compile(r"\b(ray|pip|venv|subprocess|urllib|fetch_\w+)\b")


@dataclass
class Block:
    page: Path
    line: int
    """Of the first line of the text, from 1."""
    language: str
    text: str
    reason: str | None
    """Why it is not run."""

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"

    @property
    def runs(self) -> bool:
        return self.language in ("sh", "console", "python") and not self.reason

    @property
    def file_name(self) -> str | None:
        found = re.match(r"(?://|#) (\w+\.\w+)\n", self.text)
        return found[1] if found else None

    def scripts(self) -> list[tuple[str, str]]:
        """Its shell scripts, each with the output that the page shows."""
        if self.language != "console":
            return [(self.text, "...")]
        return re.findall(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", self.text, re.MULTILINE)


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    return [
        Block(
            page,
            text.count("\n", 0, found.start("text")) + 1,
            found["language"],
            textwrap.dedent(found["text"]),
            found["reason"],
        )
        for found in FENCE.finditer(text)
    ]


def prose_of(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def commands_of(script: str) -> Iterator[list[str]]:
    """The words of each command, from the program's name on, without the folder of that name."""
    nested = re.compile(r"\$\((.*?)\)")
    script = script.replace("\\\n", " ")
    for line in nested.sub("", script).splitlines() + nested.findall(script):
        lexer = shlex.shlex(line, posix=True, punctuation_chars="|&;`")
        lexer.whitespace_split = True
        words: list[str] = []
        for word in [*lexer, ";"]:
            if not word.strip("|&;`"):
                if words:
                    yield [Path(words[0]).name, *words[1:]]
                words = []
            elif words or not re.match(r"\w+=", word):
                words.append(word)


def check_is_harmless(block: Block) -> None:
    words = HARMFUL.findall(block.text)
    if block.language != "python":
        names = [command[0] for script, _ in block.scripts() for command in commands_of(script)]
        words += [name for name in names if name not in HARMLESS]
    if words:
        sys.exit(f"{block} uses {words[0]}, so it needs <!-- not run: REASON -->")


def run_shell(block: Block) -> None:
    for script, shown in block.scripts():
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
        if done.returncode or not re.fullmatch(pattern, done.stdout, re.DOTALL):
            sys.exit(f"{block} exits with {done.returncode} and prints\n{done.stdout}")


def follow(page: Path) -> None:
    """The Python blocks share their variables. Each shell script has a shell of its own."""
    variables = {"__name__": "__main__", "pixels": np.zeros((1, 1, 28, 28))}  # For the README.
    for block in blocks_of(page):
        if block.file_name:
            Path(block.file_name).write_text(block.text)
        if not block.runs:
            continue
        check_is_harmless(block)
        if block.language == "python":
            exec(compile("\n" * (block.line - 1) + block.text, page, "exec"), variables)
        else:
            run_shell(block)


if __name__ == "__main__":
    follow(Path(sys.argv[1]))
