"""Captures that no program recorded: a test states the frames and what the threads did in them.

This is the one module that knows how to write a capture. It takes the schema from the built gfxmon,
and fills the tables of docs/capture-format.md by column name. Tests give times in milliseconds from
the start of the capture.
"""
import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from rig import Rig

START_NS = 1000 * 10 ** 9
SAMPLE_MS = 1000 / 499
PID = 4242

# Evidence begins when a frame of 4 ms is this old.
UNSEEN_MS = 9

Value = int | float | str | None


class Call(NamedTuple):
    """One level of a stack. A plain name stands for a function of the program's own."""
    name: str
    module: str | None = "game"
    role: str = "own"
    file: str | None = None
    line: int | None = None


Stack = tuple[Call | str, ...]


@dataclass
class Running:
    """A thread runs in a stack, which is given from the outermost call inwards."""
    ms: float
    stack: Stack
    reading: bool = False


@dataclass
class Waiting:
    """A thread is off the CPU. For the last `ready_ms` of that it has been woken already."""
    ms: float
    kind: str | None
    stack: Stack
    ready_ms: float = 0
    waker: str | None = None
    meanwhile: tuple["Activity", ...] = ()


Activity = Running | Waiting


def runs(ms: float, *stack: Call | str, reading: bool = False) -> Running:
    return Running(ms, stack, reading)


def waits(ms: float, kind: str, *stack: Call | str, ready_ms: float = 0) -> Waiting:
    return Waiting(ms, kind, stack, ready_ms)


def has_no_cpu(ms: float, *stack: Call | str) -> Waiting:
    return Waiting(ms, None, stack, ms)


def waits_for(thread: str, stack: Stack, *meanwhile: Activity, kind: str = "futex") -> Waiting:
    """A wait that lasts until the other thread has done these things."""
    return Waiting(length_ms(meanwhile), kind, stack, 0, thread, meanwhile)


def length_ms(activities: Iterable[Activity]) -> float:
    return sum(activity.ms for activity in activities)


def at(ms: float) -> int:
    """The time on a capture's clock."""
    return START_NS + round(ms * 1e6)


def insert_frames(database: sqlite3.Connection, surface: int, start_ns: int,
                  times_ms: Iterable[float]) -> None:
    presents = accumulate((round(ms * 1e6) for ms in times_ms), initial=start_ns)
    database.executemany(f"INSERT INTO frames (surface, time_ns) VALUES ({surface}, ?)",
                         zip(presents))


@cache
def schema() -> str:
    """The statements that make an empty capture, read from one that `gfxmon import` writes."""
    with Rig(programs=["gfxmon"]) as rig:
        log = rig.home() / "log.csv"
        log.write_text("Application,MsBetweenPresents\ngame,16\n")
        with closing(sqlite3.connect(rig.json("import", log)["path"])) as capture:
            return ";".join(statement for statement, in capture.execute(
                "SELECT 'PRAGMA application_id = ' || application_id FROM pragma_application_id "
                "UNION ALL SELECT 'PRAGMA user_version = ' || user_version "
                "FROM pragma_user_version "
                "UNION ALL SELECT sql FROM sqlite_schema WHERE sql NOT NULL"))


class Capture:
    """A finished `gfxmon run` of a program called "game", which exits with its last frame.

    Keyword arguments set keys of the table `info`, with "__" for a dot. None leaves a key out.
    """

    def __init__(self, times_ms: Iterable[float] | None = None, **info: Value) -> None:
        self.database = sqlite3.connect(":memory:")
        self.database.executescript(schema())
        self.threads: dict[str, int] = {}
        self.names: dict[str, int] = {}
        self.functions: dict[tuple[str, str | None, str], int] = {}
        self.stacks: dict[Stack, int] = {}
        self.describe(
            id="0000abcd", run="0000abcd", via="run", pid=PID, frame_tid=PID, name="game",
            executable="/games/game", start_ns=START_NS, start_unix_ns=1_700_000_000 * 10 ** 9,
            end_code="PROGRAM_ENDED", exit_status=None if "exit_signal" in info else 0,
            started_late=0, counted_before=0, evidence_dropped=0, machine__os="Test Linux",
            machine__kernel=os.uname().release, machine__cpu="Test CPU", machine__cpus=4,
            machine__memory_mb=8192, machine__gpus="Test GPU")
        self.insert("counters", id=0, available=1, name="cpu-clock")
        self.insert("builds", file="game", role="program", build_id="0123456789abcdef")
        self.insert("builds", file="radeonsi_dri.so", role="driver", version="Mesa 22.3.6",
                    build_id="fedcba9876543210")
        self.end(0)
        if times_ms is not None:
            self.add_window(times_ms)
        self.describe(**info)

    def insert(self, table: str, **row: Value) -> int:
        """Gives the new row's id."""
        return self.database.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
            list(row.values())).lastrowid or 0

    def value(self, query: str, *arguments: Value) -> int:
        return int(self.database.execute(query, arguments).fetchone()[0])

    def change(self, script: str) -> "Capture":
        self.database.executescript(script)
        return self

    def describe(self, **info: Value) -> "Capture":
        self.database.executemany("REPLACE INTO info VALUES (?, ?)",
                                  [(key.replace("__", "."), value) for key, value in info.items()])
        return self.change("DELETE FROM info WHERE value IS NULL")

    def end(self, ms: float) -> "Capture":
        return self.describe(end_ns=at(ms), exit_ns=at(ms))

    def save(self, path: Path) -> Path:
        self.database.commit()
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as file:
            file.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            self.database.backup(file)
        return path

    def add_window(self, times_ms: Iterable[float], from_ms: float = 0) -> "Capture":
        """A surface with a present at `from_ms`, and one more after each frame time."""
        surface = self.insert("surfaces", api="glx")
        insert_frames(self.database, surface, at(from_ms), times_ms)
        return self.end((self.value("SELECT max(time_ns) FROM frames") - START_NS) / 1e6)

    def add_domain(self, name: str, frames: Iterable[tuple[float, float]],
                   thread: str = "game") -> "Capture":
        """An ITT frame domain. Each frame is its start and its length, and `thread` ends it."""
        surface = self.insert("surfaces", api="itt", domain=name)
        for from_ms, ms in frames:
            self.insert("frames", surface=surface, start_ns=at(from_ms), time_ns=at(from_ms + ms),
                        tid=self.thread(thread))
        return self.end((self.value("SELECT max(time_ns) FROM frames") - START_NS) / 1e6)

    def add_task(self, domain: str, thread: str, from_ms: float, ms: float) -> "Capture":
        if domain not in self.names:
            self.names[domain] = self.insert("names", name=domain)
        self.insert("tasks", start_ns=at(from_ms), end_ns=at(from_ms + ms), depth=0,
                    tid=self.thread(thread), domain=self.names[domain])
        return self

    def present_ms(self, frame: int) -> float:
        """When the first window made the present that ends this frame."""
        return (self.value("SELECT time_ns FROM frames WHERE rowid = ?", frame + 1)
                - START_NS) / 1e6

    def count_times(self, cpu_ms: float, runnable_ms: float = 0,
                    frame: int | None = None) -> "Capture":
        """Sets the thread's own counts of running and of waiting for a CPU, in one frame or all."""
        self.database.execute(
            "UPDATE frames SET cpu_us = ?, runnable_us = ? WHERE rowid = ifnull(? + 1, rowid)",
            (round(cpu_ms * 1000), round(runnable_ms * 1000), frame))
        return self

    def add_gap(self, from_ms: float, to_ms: float, kind: str = "stopped",
                lost: int | None = None) -> "Capture":
        self.insert("gaps", start_ns=at(from_ms), end_ns=at(to_ms), kind=kind, lost=lost)
        return self

    def thread(self, name: str) -> int:
        """The id of the thread of this name. The one called "game" presents."""
        if name not in self.threads:
            self.threads[name] = PID if name == "game" else PID + 1 + len(self.threads)
            self.insert("threads", tid=self.threads[name], cpu_ns=1, name=name)
        return self.threads[name]

    def stack(self, calls: Stack) -> int | None:
        if calls and calls not in self.stacks:
            caller = self.stack(calls[:-1])
            call = Call(calls[-1]) if isinstance(calls[-1], str) else calls[-1]
            self.stacks[calls] = self.insert("stacks", caller=caller, function=self.function(call),
                                             file=call.file, line=call.line)
        return self.stacks.get(calls)

    def function(self, call: Call) -> int:
        key = call.name, call.module, call.role
        if key not in self.functions:
            self.functions[key] = self.insert("functions", name=call.name, module=call.module,
                                              role=call.role)
        return self.functions[key]

    def add_activities(self, thread: str, from_ms: float, *activities: Activity) -> "Capture":
        """Adds the samples and waits of a thread that does one thing after another."""
        for activity in activities:
            if isinstance(activity, Running):
                self.add_samples(thread, from_ms, activity)
            else:
                self.add_wait(thread, from_ms, activity)
            from_ms += activity.ms
        return self

    def add_samples(self, thread: str, from_ms: float, running: Running) -> None:
        count = round(running.ms / SAMPLE_MS)
        for number in range(count):
            self.insert("samples", time_ns=at(from_ms + (number + 0.5) * running.ms / count),
                        tid=self.thread(thread), stack=self.stack(running.stack),
                        reading=running.reading, counter=0)

    def add_wait(self, thread: str, from_ms: float, wait: Waiting) -> None:
        self.insert("waits", tid=self.thread(thread), start_ns=at(from_ms),
                    woken_ns=at(from_ms + wait.ms - wait.ready_ms), end_ns=at(from_ms + wait.ms),
                    waker=self.thread(wait.waker) if wait.waker else None,
                    stack=self.stack(wait.stack), kind=wait.kind)
        if wait.waker:
            self.add_activities(wait.waker, from_ms, *wait.meanwhile)

    def add_profile(self, thread: str, from_ms: float, *activities: Activity) -> "Capture":
        """Works like add_activities(), but the waits are those of a profile and not of a stall."""
        for activity in activities:
            if isinstance(activity, Running):
                self.add_samples(thread, from_ms, activity)
            else:
                self.add_wait_sample(thread, from_ms, activity.ms, activity.kind, activity.stack,
                                     waker=activity.waker)
                self.add_profile(activity.waker or thread, from_ms, *activity.meanwhile)
            from_ms += activity.ms
        return self

    def add_wait_sample(self, thread: str, from_ms: float, ms: float, kind: str | None,
                        stack: Stack, weight: float = 1, waker: str | None = None,
                        waker_stack: Stack = (), futex: int | None = None) -> "Capture":
        """Adds one wait of a profile, which stands for `weight` waits like it."""
        self.insert("wait_samples", tid=self.thread(thread), start_ns=at(from_ms),
                    end_ns=at(from_ms + ms), weight=weight, kind=kind, stack=self.stack(stack),
                    waker=self.thread(waker) if waker else None,
                    waker_stack=self.stack(waker_stack), futex=futex)
        return self

    def add_stall(self, frame: int, *activities: Activity,
                  unseen_ms: float = UNSEEN_MS) -> "Capture":
        """Adds the evidence of a late frame: what the presenting thread was seen to do."""
        from_ms = self.present_ms(frame - 1) + unseen_ms
        self.insert("stalls", start_ns=at(from_ms), end_ns=at(from_ms + length_ms(activities)),
                    tid=self.thread("game"))
        return self.add_activities("game", from_ms, *activities)

    def add_checkups(self, found: Iterable[tuple[str | None, Stack]], busiest: str | None = "game",
                     busy: float = 0.1, every_ms: float = 200) -> "Capture":
        """Each checkup finds the presenting thread in a kind of wait and a stack, or running."""
        for number, (kind, stack) in enumerate(found):
            self.insert("checkups", start_ns=at(number * every_ms),
                        end_ns=at((number + 1) * every_ms), kind=kind, stack=self.stack(stack),
                        busiest=self.thread(busiest) if busiest else None,
                        busy_ns=round(busy * every_ms * 1e6))
        return self


class Job(Capture):
    """A profile of an OpenCL program with one queue. Each call begins when the last has ended."""

    CALL_MS = 0.01

    def __init__(self, is_cpu: bool = False, compute_units: int = 8, **info: Value) -> None:
        super().__init__(**info)
        self.now_ms = 0.0
        self.ids: dict[str, int] = {}
        self.insert("contexts", id=1, buffers=1, buffer_bytes=4096, api="opencl")
        self.insert("queues", id=1, context=1, is_cpu=is_cpu, compute_units=compute_units,
                    device="Test device")

    def call(self, name: str, kind: str | None = None, ms: float = CALL_MS, blocking: bool = False,
             error: str | None = None) -> int:
        """Gives the call's id."""
        if name not in self.ids:
            self.ids[name] = self.insert("api_functions", name=name, api="opencl", kind=kind,
                                         calls=0, returns=0, errors=0, total_ns=0)
        self.database.execute(
            "UPDATE api_functions SET calls = calls + 1, returns = returns + 1, "
            "errors = errors + ?, total_ns = total_ns + ? WHERE name = ?",
            (bool(error), round(ms * 1e6), name))
        start_ms, self.now_ms = self.now_ms, self.now_ms + ms
        self.end(self.now_ms)
        return self.insert("calls", function=self.ids[name], tid=PID, start_ns=at(start_ms),
                           end_ns=at(self.now_ms), queue=1, blocking=blocking, failed=bool(error),
                           result=error or "CL_SUCCESS", arguments="")

    def time(self, call: int, ms: float, timing: str | None) -> "Job":
        """The command begins as its call returns. The program waits only for a device's time."""
        if timing:
            self.insert("timings", call=call, start_ns=at(self.now_ms), end_ns=at(self.now_ms + ms),
                        timing=timing)
        self.end(self.now_ms + ms)
        self.now_ms += ms if timing == "device" else 0
        return self

    def launch(self, name: str, ms: float, items: int = 65536, group_items: int = 64,
               timing: str | None = "device") -> "Job":
        """The device prefers groups of a multiple of 32."""
        if name not in self.ids:
            self.ids[name] = self.insert("kernels", name=name, api="opencl", launches=0,
                                         group_multiple=32)
        self.database.execute("UPDATE kernels SET launches = launches + 1 WHERE name = ?", [name])
        call = self.call("clEnqueueNDRangeKernel", "launch")
        self.insert("commands", call=call, kernel=self.ids[name], count=1, bytes=0, items=items,
                    group_items=group_items, global_size=str(items), local_size=str(group_items))
        return self.time(call, ms, timing)

    def transfer(self, direction: str, size: int, ms: float, blocking: bool = False,
                 timing: str | None = "device") -> "Job":
        verb = {"to-device": "Write", "from-device": "Read", "on-device": "Copy"}[direction]
        call = self.call(f"clEnqueue{verb}Buffer", "transfer", blocking=blocking)
        self.database.execute(
            "INSERT INTO transfers (direction, calls, bytes, unsized) VALUES (?1, 1, ?2, 0) "
            "ON CONFLICT DO UPDATE SET calls = calls + 1, bytes = bytes + ?2", (direction, size))
        self.insert("commands", call=call, count=1, bytes=size, direction=direction)
        return self.time(call, ms, timing)

    def finish(self) -> "Job":
        self.call("clFinish", "finish")
        return self


def replace_frames(path: Path, times_ms: Iterable[float]) -> None:
    """Gives a saved capture these frame times in place of its own, and takes its evidence away."""
    with closing(sqlite3.connect(path)) as capture, capture:
        for table in ("frames", "usage", "samples", "stalls", "waits", "wait_samples", "checkups",
                      "stacks", "functions", "threads"):
            capture.execute(f"DELETE FROM {table}")
        start_ns, = capture.execute("SELECT value FROM info WHERE key = 'start_ns'").fetchone()
        insert_frames(capture, 1, start_ns, times_ms)
        capture.execute("UPDATE info SET value = (SELECT max(time_ns) FROM frames) "
                        "WHERE key IN ('end_ns', 'exit_ns')")
