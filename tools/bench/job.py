"""What a runner (driver.cc for infer, worker.py for a peer) is asked to do, and how it replies.

A runner gets a Job as JSON in its one argument. It loads the network and makes one pass, that is
each of the calls in turn, with every clone. It writes the outputs to the files that Job.answer
names, and prints one line of JSON:

    load_ms    from the files to a network that can be called
    first_ms   a list with the time of each call of the first clone
    peak_mb    the peak resident memory up to there, less what the process held before loading
    clone_mb   optional: the resident memory that each further clone added

For each number of seconds that it then reads, all its clones repeat passes at once for so long, and
it prints a list with each clone's `median_ms` and `mean_ms` of a pass.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]


class Refusal(Exception):
    """An engine has no time that counts, for the reason given."""


class WrongAnswer(Refusal):
    pass


@dataclass
class Job:
    engine: str
    files: list[str]
    """The network, in the engine's own format. For infer, a third file is a calibration."""
    inputs: list[str]
    outputs: list[str]
    """Both as that format names them."""
    calls: list[list[str]]
    """For each call, a .npy file for each input."""
    threads: int
    clones: int
    answers: str

    def answer(self, clone: int, call: int, output: int) -> Path:
        return Path(self.answers) / f"{clone}_{call}_{output}.npy"


def last_words(log: str, status: int) -> str:
    """Why a process failed, in one short line."""
    lines = [line.strip() for line in log.splitlines() if any(map(str.isalpha, line))]
    reason = lines[-1][-200:] if lines else f"exit status {status}"
    return f"killed by signal {-status}" if status < 0 else reason
