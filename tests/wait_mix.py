"""The log of the workload wait-mix, and the samples and waits of a profile to hold against it."""
import sqlite3
from contextlib import closing
from typing import NamedTuple

from rig import Program

SAMPLE_NS = 1e9 / 499


class Tally(NamedTuple):
    tid: int
    function: str
    calls: int
    total_ns: int


class Round:
    """Plays one round, and reads its log."""

    def __init__(self, program: Program) -> None:
        program.lines.clear()
        lines = [line.split() for line in program.step().lines]
        self.frames = [(int(line[1]), int(line[2])) for line in lines if line[0] == "frame"]
        self.tallies = [Tally(int(line[1]), line[2], int(line[3]), int(line[4]))
                        for line in lines if line[0] == "function"]
        self.start_ns, self.end_ns = map(int, lines[-2][1:])
        self.useful_ns = int(lines[-1][1])

    def of(self, function: str) -> list[Tally]:
        return [tally for tally in self.tallies if tally.function == function]


class Wait(NamedTuple):
    tid: int
    start_ns: int
    end_ns: int
    weight: float
    kind: str | None
    waker: int | None
    futex: int | None
    stack: frozenset[str]
    waker_stack: frozenset[str]

    @property
    def total_ns(self) -> float:
        return self.weight * (self.end_ns - self.start_ns)


class Profile:
    """A stack is the set of its functions' names."""

    def __init__(self, path: str) -> None:
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as capture:
            stacks: dict[int | None, frozenset[str]] = {None: frozenset()}
            for number, caller, name in capture.execute(
                    "SELECT stacks.id, caller, name FROM stacks "
                    "JOIN functions ON functions.id = function ORDER BY stacks.id"):
                stacks[number] = stacks[caller] | {name}
            self.info = dict(capture.execute("SELECT * FROM info"))
            self.threads = dict(capture.execute("SELECT tid, name FROM threads"))
            self.samples = [(tid, stacks[stack]) for tid, stack in capture.execute(
                "SELECT tid, stack FROM samples WHERE counter = 0")]
            self.waits = [Wait(*row, stacks[stack], stacks[waker_stack])
                          for *row, stack, waker_stack in capture.execute(
                              "SELECT tid, start_ns, end_ns, weight, kind, waker, futex, stack, "
                              "waker_stack FROM wait_samples ORDER BY start_ns")]

    @property
    def length_ns(self) -> int:
        return int(self.info["end_ns"]) - int(self.info["start_ns"])

    def waits_in(self, function: str) -> list[Wait]:
        return [wait for wait in self.waits if function in wait.stack]

    def wall_ns(self, tid: int | None = None, function: str | None = None) -> float:
        """Gives the time of running and waiting together, of one thread or function or of all."""
        def counts(thread: int, stack: frozenset[str]) -> bool:
            return tid in (None, thread) and (function is None or function in stack)

        return SAMPLE_NS * sum(counts(*sample) for sample in self.samples) + \
            sum(wait.total_ns for wait in self.waits if counts(wait.tid, wait.stack))
