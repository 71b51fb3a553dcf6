"""Starts an engine in a process of its own, and checks its answer before anything is timed."""

import dataclasses
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from bench.conversion import convert, quantize
from bench.job import Job, Refusal, last_words
from bench.networks import Call, Network

PATIENCE_SECONDS = 600
"""A runner that takes longer than this to load, or over its turn, counts as stuck."""


@dataclass
class Entry:
    """One way to run a network."""

    engine: str
    net: Network
    calls: list[Call]
    threads: int
    clones: int = 1
    environment: Mapping[str, str] = field(default_factory=dict)
    int8: bool = False


class Runner:
    """Its process is stopped between turns, so that threads that spin cannot slow the next one."""

    def __init__(self, process: subprocess.Popen[str], log: IO[str]) -> None:
        self.process, self.log = process, log
        self.ready: dict[str, Any] = self.reply()

    def begin_turn(self, seconds: float) -> None:
        assert self.process.stdin
        self.process.send_signal(signal.SIGCONT)
        try:
            os.write(self.process.stdin.fileno(), f"{seconds}\n".encode())
        except BrokenPipeError:
            raise self.failure() from None

    def reply(self) -> Any:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]:
            raise Refusal(f"no reply in {PATIENCE_SECONDS} s")
        if not (line := self.process.stdout.readline()):
            raise self.failure()
        self.process.send_signal(signal.SIGSTOP)
        return json.loads(line)

    def failure(self) -> Refusal:
        status = self.process.wait()
        self.log.seek(0)
        return Refusal(last_words(self.log.read(), status))


@contextmanager
def start(entry: Entry, programs: Path, core: int | None = None) -> Iterator[Runner]:
    engine, net = entry.engine, entry.net
    model = convert(net, engine, entry.calls, programs)
    if entry.int8:
        model = quantize(net, engine, model, entry.calls[0], programs)
    program = [sys.executable, "-m", "bench.worker"]
    with (
        tempfile.TemporaryDirectory() as answers,
        tempfile.TemporaryFile("w+", errors="replace") as log,
    ):
        job = Job(
            engine=engine,
            files=list(map(str, model.files)),
            inputs=model.inputs,
            outputs=model.outputs,
            calls=[list(map(str, call.files)) for call in entry.calls],
            threads=entry.threads,
            clones=entry.clones,
            answers=answers,
        )
        command = [] if core is None else ["taskset", "-c", str(core)]
        command += [str(programs / "bench_driver")] if engine == "infer" else program
        with subprocess.Popen(
            [*command, json.dumps(dataclasses.asdict(job))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            # NumPy's own threads would spin beside the peer as it loads.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", **entry.environment},
        ) as process:
            try:
                runner = Runner(process, log)
                for clone in range(entry.clones):
                    for i, call in enumerate(entry.calls):
                        files = [job.answer(clone, i, k) for k in range(len(job.outputs))]
                        net.verify(engine, call, files, entry.int8)
                yield runner
            finally:
                process.kill()


def run_whole_process(entry: Entry, programs: Path) -> tuple[float, float]:
    """The wall time in ms and the peak resident MB of `infer run`."""
    net, call = entry.net, entry.calls[0]
    with tempfile.TemporaryDirectory() as name:
        answers = [Path(name) / f"{i}.npy" for i in range(len(net.outputs))]
        peak = Path(name) / "peak"
        # A process inherits its parent's peak, so a small one, GNU time, has to stand in between.
        command = ["time", "--format=%M", f"--output={peak}", str(programs / "infer")]
        command += [*net.run_arguments(call, answers), f"-threads={entry.threads}"]
        began = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        ms = 1e3 * (time.perf_counter() - began)
        if done.returncode:
            raise Refusal(last_words(done.stderr, done.returncode))
        net.verify("infer", call, answers)
        return ms, int(peak.read_text()) * 1024e-6
