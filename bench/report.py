"""Timing, and the rows of ratios that every benchmark reports."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

# Names the file in which bench/run collects the rows.
ROWS_VARIABLE = "PAIMONFS_BENCH_ROWS"


def run(*command: str | Path) -> float:
    """The seconds that a command takes, with its output thrown away."""
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def table(**settings: int) -> Path:
    """A generated table; tables/generate has the settings."""
    words = [f"{name.replace('_', '-')}={value}" for name, value in settings.items()]
    return Path(output(Path(__file__).parent / "tables/generate", *words))


@contextlib.contextmanager
def mounted(*command: str | Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as point:
        run(*command, point)
        try:
            yield Path(point)
        finally:
            run("fusermount3", "-u", point)


def best(measure: Callable[[], float], times: int = 3) -> float:
    return min(measure() for _ in range(times))


def in_turns(*measures: Callable[[], float], rounds: int = 5) -> list[float]:
    """The median of each. They take turns, so that a machine whose speed drifts favours none."""
    times = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def record(*cells: str) -> None:
    line = f"| {' | '.join(cells)} |"
    print(line, flush=True)
    if ROWS_VARIABLE in os.environ:
        with open(os.environ[ROWS_VARIABLE], "a") as rows:
            print(line, file=rows)


def heading(title: str) -> None:
    record(f"**{title}**", "", "", "", "", "")


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 0.1 else f"{value * 1000:.1f} ms"


def row(*cells: str, met: bool) -> None:
    record(*cells, "met" if met else "**missed**")


def within(
    work: str, ours: float, peer: str, theirs: float, limit: float, show: Callable[[float], str] = seconds
) -> None:
    """A row whose target is to take no more than `limit` times what the peer takes."""
    met = ours <= limit * theirs
    row(work, show(ours), f"{peer}, {show(theirs)}", f"{ours / theirs:.2f}", f"at most {limit:g}", met=met)


def faster(work: str, ours: float, peer: str, theirs: float, factor: float) -> None:
    """A row whose target is to be `factor` times faster than the peer."""
    ratio, met = f"{theirs / ours:.2f} times faster", ours * factor <= theirs
    row(work, seconds(ours), f"{peer}, {seconds(theirs)}", ratio, f"{factor:g} times", met=met)
