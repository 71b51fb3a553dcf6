"""The results, set against their targets, as Markdown and for JSON."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from bench.contest import Score
from bench.engines import PEERS, TITLES

DECIDING = [name for name, peer in PEERS.items() if peer.decides]


@dataclass
class Row:
    name: str
    scores: dict[str, Score]
    weights_mb: float = 0

    def timed(self, names: Iterable[str]) -> dict[str, Score]:
        return {n: self.scores[n] for n in names if n in self.scores and not self.scores[n].fault}

    def ratio(self, peers: Iterable[str] = DECIDING) -> float | None:
        """How many times as fast infer is as the fastest of these."""
        times = [score.ms for score in self.timed(peers).values()]
        return min(times) / self.scores["infer"].ms if times and self.timed(["infer"]) else None


@dataclass
class Table:
    """Engines side by side, with a row for each network."""

    title: str
    unit: str = "ms"
    target: float | None = None
    """For the geometric mean of the ratios."""
    floor: float | None = None
    """For each ratio."""
    rows: list[Row] = field(default_factory=list)

    def engines(self) -> list[str]:
        return [name for name in TITLES if any(name in row.scores for row in self.rows)]

    def mean(self, peers: Iterable[str] = DECIDING) -> float | None:
        ratios = [ratio for row in self.rows if (ratio := row.ratio(peers))]
        return statistics.geometric_mean(ratios) if ratios else None

    def grid(self) -> list[list[str]]:
        engines = self.engines()
        against = {"Ratio": DECIDING}
        if any(name in PEERS and name not in DECIDING for name in engines):
            against["Ratio to all"] = list(PEERS)
        lines = [[self.unit, *(TITLES[name] for name in engines), *against]]
        for row in self.rows:
            cells = [cell(row.scores[name], self.unit) for name in engines]
            lines.append([row.name, *cells, *(times(row.ratio(p)) for p in against.values())])
        if len(self.rows) > 1:
            means = [times(self.mean(peers)) for peers in against.values()]
            lines.append(["Geometric mean", *[""] * len(engines), *means])
        return lines

    def verdict(self) -> str:
        if self.target is None:
            return ""
        text = f"Target, {'a mean' if len(self.rows) > 1 else 'a ratio'} of {self.target:g}x"
        if self.floor:
            text += f" and none under {self.floor:g}x"
        ratios = [ratio for row in self.rows if (ratio := row.ratio())]
        if not (mean := self.mean()) or len(ratios) < len(self.rows):
            return f"{text}: not judged, since a row has no ratio."
        met = mean >= self.target and min(ratios) >= (self.floor or 0)
        faults = {name for row in self.rows for name, score in row.scores.items() if score.fault}
        absent = ", ".join(TITLES[name] for name in DECIDING if name in faults)
        return f"{text}: {outcome(met)}" + (f", but in part without {absent}." if absent else ".")

    def remarks(self) -> list[str]:
        return []

    def record(self) -> dict[str, Any]:
        """For JSON. Its times are in milliseconds, whatever unit the table shows."""
        rows = [asdict(row) | {"ratio": row.ratio()} for row in self.rows]
        return {"title": self.title, "target": self.target, "mean_ratio": self.mean(), "rows": rows}

    def markdown(self) -> str:
        faults = [
            f"- {row.name}, {TITLES.get(name, name)}: {score.fault}"
            for row in self.rows
            for name, score in row.scores.items()
            if score.fault
        ]
        parts = [f"## {self.title}", layout(self.grid()), self.verdict(), *self.remarks()]
        return "\n\n".join(filter(None, [*parts, "\n".join(faults)])) + "\n"


class StartupTable(Table):
    def remarks(self) -> list[str]:
        lines = [["Peak MB", *(TITLES[name] for name in self.engines())]]
        outcomes = []
        for row in self.rows:
            peaks = {name: score.peak_mb or 0 for name, score in row.timed(TITLES).items()}
            lines.append([row.name, *(number(peaks.get(name)) for name in self.engines())])
            rivals = [peak for name, peak in peaks.items() if name in DECIDING]
            outcomes.append(peaks["infer"] < min(rivals) if rivals and "infer" in peaks else None)
        verdict = "not judged" if None in outcomes else outcome(all(outcomes))
        return [layout(lines), f"Target, less than each peer that sets the ratio: {verdict}."]


class Int8Table(Table):
    FP32 = "infer in fp32"

    def remarks(self) -> list[str]:
        lines = [["ms", self.FP32, "Over int8"]]
        gains = [row.ratio([self.FP32]) for row in self.rows]
        for row, gain in zip(self.rows, gains, strict=True):
            lines.append([row.name, cell(row.scores[self.FP32], self.unit), times(gain)])
        lines.append(["Geometric mean", "", times(self.mean([self.FP32]))])
        verdict = outcome(min(filter(None, gains)) >= 1) if all(gains) else "not judged"
        return [layout(lines), f"Target, never slower than fp32: {verdict}."]


class FolderTable(Table):
    """A program of infer's beside a Python script, which runs on one thread or on several."""

    SCRIPT, THREADED = "Script", "Threaded script"
    COLUMNS = "infer", SCRIPT, THREADED

    def grid(self) -> list[list[str]]:
        lines = [[self.unit, *self.COLUMNS, "Ratio", "Ratio to threaded"]]
        for row in self.rows:
            cells = [cell(row.scores[name], self.unit) for name in self.COLUMNS]
            lines.append([row.name, *cells, *(times(row.ratio([s])) for s in self.COLUMNS[1:])])
        return lines

    def verdict(self) -> str:
        met = all((row.ratio([self.SCRIPT]) or 0) >= (self.floor or 0) for row in self.rows)
        return f"Target, no ratio under {self.floor:g}x: {outcome(met)}."


class OverheadTable(Table):
    def remarks(self) -> list[str]:
        peers = [name for name in self.engines() if name in PEERS]
        lines = [["µs taken off for Python", *(TITLES[name] for name in peers)]]
        for row in self.rows:
            lines.append([row.name, *(number(1e3 * row.scores[name].python_ms) for name in peers)])
        return [layout(lines)] if peers else []


class ClonesTable(Table):
    def remarks(self) -> list[str]:
        lines = [["MB in infer", "The weights", "A further clone"]]
        for row in self.rows:
            if "infer" in row.scores and (clone_mb := row.scores["infer"].clone_mb) is not None:
                lines.append([row.name, number(row.weights_mb), number(clone_mb)])
        return [layout(lines)] if len(lines) > 1 else []


@dataclass
class GrowthTable(Table):
    """infer alone. A row's scores are for its usual size and then for a larger one."""

    factor: int = 1

    def growths(self, row: Row) -> list[tuple[float, float]]:
        """Time and memory, each at both sizes."""
        if len(scores := row.timed(row.scores)) < 2:
            return []
        small, large = scores.values()
        return [(small.ms, large.ms), (small.peak_mb or 0, large.peak_mb or 0)]

    def grid(self) -> list[list[str]]:
        lines = [["", "ms", "ms, larger", "Growth", "Peak MB", "Peak MB, larger", "Growth"]]
        for row in self.rows:
            pairs = self.growths(row)
            cells = [text for a, b in pairs for text in (number(a), number(b), times(b / a))]
            lines.append([row.name, *(cells or ["-"] * 6)])
        return lines

    def verdict(self) -> str:
        growths = [self.growths(row) for row in self.rows]
        met = all(b <= self.factor * a for pairs in growths for a, b in pairs)
        verdict = outcome(met) if all(growths) else "not judged"
        return f"Target, no growth above {self.factor}x: {verdict}."


@dataclass
class PythonTable(Table):
    """infer alone. A row's scores are for the engine's Forward, and for a whole call around it."""

    most: float = 0

    def added(self, row: Row) -> float:
        return row.scores["Python"].ms / row.scores["C++"].ms - 1

    def grid(self) -> list[list[str]]:
        lines = [["ms", "The Forward", "The whole call", "Added"]]
        for row in self.rows:
            cells = [number(score.ms) for score in row.scores.values()]
            lines.append([row.name, *cells, f"{self.added(row):.1%}"])
        return lines

    def verdict(self) -> str:
        met = all(self.added(row) <= self.most for row in self.rows)
        return f"Target, at most {self.most:.0%} added: {outcome(met)}."


def outcome(met: bool) -> str:
    return "met" if met else "**missed**"


def number(value: float | None) -> str:
    """With three significant digits, or all of those before the point."""
    if not value:
        return "-" if value is None else "0"
    return f"{value:.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def times(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def cell(score: Score, unit: str) -> str:
    if score.fault:
        return "wrong" if score.wrong else "refuses"
    return number(score.ms * (1e3 if unit.startswith("µs") else 1))


def layout(lines: Sequence[Sequence[str]]) -> str:
    """The first line is the header. Columns after the first are set to the right."""
    widths = [max(4, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(cells: Sequence[str]) -> str:
        rest = (text.rjust(width) for text, width in zip(cells[1:], widths[1:], strict=True))
        return f"| {' | '.join([cells[0].ljust(widths[0]), *rest])} |"

    return "\n".join(map(line, [lines[0], rule, *lines[1:]]))
