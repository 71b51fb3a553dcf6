"""Times infer beside its peers, and writes Markdown tables, a JSON file and a chart.

Each engine runs in a process of its own, and counts only if its answer is right. The engines take
turns, and each one's best round counts. The exit status is 1 if infer itself gave a wrong answer
or none. A missed target does not change it.
"""

import argparse
import importlib.metadata
import json
import os
import platform
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import chart
from bench.contest import Contest
from bench.engines import PEERS, TITLES
from bench.networks import Cases
from bench.suites import SUITES, Bench
from bench.tables import DECIDING, Table

ROOT = Path(__file__).resolve().parents[2]


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def path(text: str) -> Path:
    return Path(text).resolve()


def parse_flags() -> tuple[argparse.Namespace, Cases]:
    parser = argparse.ArgumentParser(
        "tools/bench/run.sh", None, __doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    for flag, names in ("--suites", list(SUITES)), ("--engines", list(TITLES)):
        described = f"of {', '.join(names)} (all)"
        add(flag, nargs="+", choices=names, default=names, metavar="NAME", help=described)
    add("--nets", nargs="+", default=[], metavar="NAME", help="cases of zoo/ or pretrained/")
    add("--threads", nargs="+", type=count, default=[1, 2], metavar="N", help="(1 2)")
    cores = len(os.sched_getaffinity(0))
    add("--cores", type=count, default=cores, metavar="N", help="for throughput (all: %(default)s)")
    add("--rounds", type=count, default=3, metavar="N", help="turns for each engine (%(default)s)")
    add("--seconds", type=float, default=0.2, metavar="S", help="of one turn (%(default)s)")
    for flag, default, what in (
        ("--cases", "../shared/conformance", "the conformance folder"),
        ("--programs", "build/bin", "where infer and bench_driver are"),
        ("--out", "build/bench", "for results.md, results.json and chart.svg"),
    ):
        default_path = (ROOT / default).resolve()
        add(flag, type=path, default=default_path, metavar="DIR", help=f"{what} ({default})")
    add("--keep", type=path, metavar="DIR", help="keep the converted networks here, and reuse them")
    flags = parser.parse_args()

    for program in "infer", "bench_driver":
        if not (flags.programs / program).exists():
            parser.error(f"{flags.programs} has no {program}")
    if not (flags.cases / "cases.py").exists():
        parser.error(f"{flags.cases} is not the conformance folder; give that with --cases")
    cases = Cases(flags.cases)
    for name in flags.nets:
        if not (cases.find(name) / "case.json").exists():
            parser.error(f"{flags.cases} has no case {name} in zoo/ or pretrained/")
    return flags, cases


def describe_setting(flags: argparse.Namespace) -> dict[str, str]:
    info = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", info)
    vectors = [name for name in ("avx512f", "avx2", "asimd") if name in info.split()]
    infer = subprocess.check_output([flags.programs / "infer", "-version"], text=True).strip()
    peers = [PEERS[name] for name in flags.engines if name in PEERS]
    versions = [f"{peer.title} {importlib.metadata.version(peer.package)}" for peer in peers]
    processor = [model[1] if model else platform.machine(), *vectors[:1]]
    return {
        "Machine": f"{', '.join(processor)}, cores: {len(os.sched_getaffinity(0))}",
        "Engines": ", ".join([infer, *versions]),
        "Times": f"the best of {flags.rounds} rounds of {flags.seconds:g} s",
        "Ratio": f"the time of the fastest of {', '.join(TITLES[name] for name in DECIDING)} over "
        "infer's, so above 1 infer is ahead. The ratio to all counts the other peers too",
    }


def write_whole(file: Path, text: str) -> None:
    draft = file.with_name(f"draft_{file.name}")
    draft.write_text(text)
    draft.replace(file)


def write_results(out: Path, heading: str, setting: dict[str, str], tables: list[Table]) -> None:
    write_whole(out / "results.md", "\n".join([heading, *(table.markdown() for table in tables)]))
    results = {"setting": setting, "tables": [table.record() for table in tables]}
    write_whole(out / "results.json", json.dumps(results, indent=1) + "\n")


def main() -> int:
    flags, cases = parse_flags()
    # Runners are stopped between turns, so they would not notice that this process has gone.
    for ending in signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    flags.out.mkdir(parents=True, exist_ok=True)
    (flags.out / "chart.svg").unlink(missing_ok=True)
    setting = describe_setting(flags)
    heading = "".join(f"- {name}: {text}.\n" for name, text in setting.items())
    print(heading, flush=True)

    tables: dict[str, list[Table]] = {}
    done: list[Table] = []
    # Not in /tmp, which may be memory: the converted networks take about 4 GB.
    with tempfile.TemporaryDirectory(dir=flags.out) as scratch:
        bench = Bench(
            cases=cases,
            contest=Contest(flags.programs, flags.rounds, flags.seconds),
            scratch=flags.keep or Path(scratch),
            engines=flags.engines,
            threads=flags.threads,
            cores=flags.cores,
            chosen_nets=flags.nets,
        )
        for name in flags.suites:
            print(f"{name}:", file=sys.stderr)
            for table in SUITES[name](bench):
                print(table.markdown(), flush=True)
                tables.setdefault(name, []).append(table)
                done.append(table)
                write_results(flags.out, heading, setting, done)
    if svg := chart.draw(tables.get("latency", done)):
        write_whole(flags.out / "chart.svg", svg)
    print(f"The results are in {flags.out}", file=sys.stderr)

    scores = (item for table in done for row in table.rows for item in row.scores.items())
    return int(any(score.fault for name, score in scores if name not in PEERS))


if __name__ == "__main__":
    sys.exit(main())
