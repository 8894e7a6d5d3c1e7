"""The set-up that all benchmarks share: a rig with a daemon, and a line for each figure.

A benchmark is a function that takes the figures and the rig. run() calls it, and exits with 1 if a
figure has missed its target.
"""
import statistics
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from rig import BUILD, Program, Rig

AUTO_OFF = "[Detect]\nAuto=no\n"


def spread(values: Sequence[float], digits: int) -> str:
    low, median, high = statistics.quantiles(values, n=4)
    return f"{median:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


class Figures:
    def __init__(self, title: str) -> None:
        print(f"\n{title}\n")
        self.missed = False

    def add(self, name: str, values: Sequence[float], most: float | None, unit: str,
            digits: int = 2, least: float | None = None) -> None:
        """Prints a figure beside its limits, which apply to the median of the values."""
        text = spread(values, digits) if len(values) > 1 else f"{values[0]:.{digits}f}"
        median = statistics.median(values)
        missed = (most is not None and median > most) or (least is not None and median < least)
        limit = "".join(f", at {word} {bound}" for word, bound in (("most", most), ("least", least))
                        if bound is not None)
        print(f"  {name:68}{text:>24} {unit}{limit}{': MISSED' * missed}", flush=True)
        self.missed |= missed


def run(benchmark: Callable[[Figures, Rig], None], title: str, rounds: int | None = None,
        config: str | None = "") -> NoReturn:
    """The rig has a display, a bus, and a daemon with this configuration, or none for None."""
    figures = Figures(title + (f": median (quartiles) of {rounds} rounds" if rounds else ""))
    with Rig() as rig:
        rig.start_display()
        rig.start_bus()
        if config is not None:
            rig.start_daemon(config)
        benchmark(figures, rig)
    sys.exit(figures.missed)


def burst_ns(program: Program) -> float:
    """Lets a workload make its next burst of calls, and gives what it says that one call took."""
    return float(program.step().lines.pop().split()[-1])


def start_empty_uprobe(rig: Rig, program: Program, file: object, function: str) -> Program:
    """A probe that does nothing is the least that any tool can cost."""
    return rig.start(BUILD / "tests/empty-uprobe", program.pid, file, function).reach_wait()
