"""Disturbances that are planted into a running game from outside, and the runs that have them.

Each disturbance logs its own truth as a Plant: its kind, and when it held in CLOCK_MONOTONIC, which
is also the clock of a capture. None asks gfxmon. scoring.py compares the two afterwards.
"""
import itertools
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from games import Game, await_frames, playing, started
from rig import PATIENCE, Program, Rig, proc_status, until, with_mounts
from scoring import Plant

BURSTS_S = (0.06, 0.1, 0.2)
BETWEEN_BURSTS_S = 0.6
DIP_S = 4

HOG_NAME = "indexer"
HOG = f"""
import os, sys, time
with open("/proc/self/comm", "w") as name:
    name.write("{HOG_NAME}")
print("waiting", flush=True)
for line in sys.stdin:
    seconds, nice = line.split()
    os.setpriority(os.PRIO_PROCESS, 0, int(nice))
    start = time.monotonic_ns()
    while time.monotonic_ns() < start + float(seconds) * 1e9:
        pass
    print(start, time.monotonic_ns(), flush=True)
"""


class Hog:
    """This keeps every CPU busy. A burst takes nearly all of each, and a dip three quarters."""

    def __init__(self, rig: Rig) -> None:
        self.spinners = [rig.start("taskset", "--cpu-list", cpu, sys.executable, "-c", HOG)
                         .reach_wait() for cpu in os.sched_getaffinity(0)]

    def spin(self, kind: str, seconds: float, nice: int) -> Plant:
        # A spinner that has begun would keep this process from telling the others.
        with priority(-20):
            for spinner in self.spinners:
                spinner.stdin.write(f"{seconds} {nice}\n".encode())
        starts, ends = zip(*(map(int, spinner.read_line().split()) for spinner in self.spinners))
        return Plant(kind, max(starts), min(ends))

    def burst(self, seconds: float) -> Plant:
        return self.spin("hog", seconds, -20)

    def dip(self, seconds: float) -> Plant:
        return self.spin("long-hog", seconds, os.getpriority(os.PRIO_PROCESS, 0) - 5)


@contextmanager
def priority(nice: int) -> Iterator[None]:
    before = os.getpriority(os.PRIO_PROCESS, 0)
    os.setpriority(os.PRIO_PROCESS, 0, nice)
    try:
        yield
    finally:
        os.setpriority(os.PRIO_PROCESS, 0, before)


@contextmanager
def halted(program: Program) -> Iterator[None]:
    """Unlike rig.stopped(), this spends no time on checking that the program has stopped."""
    program.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        program.send_signal(signal.SIGCONT)


def hold(kind: str, seconds: float) -> Plant:
    start = time.monotonic_ns()
    time.sleep(seconds)
    return Plant(kind, start, time.monotonic_ns())


def stop_display(server: Program, seconds: float) -> Plant:
    with halted(server):
        return hold("display", seconds)


class Display:
    """This is an X server of the game's own, which can be stopped."""

    def __init__(self, rig: Rig) -> None:
        self.server = rig.start_display()

        # If the hog held up the server too, a late frame would have two true causes.
        os.setpriority(os.PRIO_PROCESS, self.server.pid, -20)

    def stop(self, seconds: float) -> Plant:
        return stop_display(self.server, seconds)


class Disk:
    """This is a disk with the game's executable on it, which stalls while its FUSE server is
    stopped. A game that is started with `prefix` runs from the disk.

    These games read nothing while they play, so a stall also drops the game's code from memory, as
    a shortage of memory would.
    """

    def __init__(self, rig: Rig, game: Game) -> None:
        files, mount = rig.directory / f"{game.name}-files", rig.directory / f"{game.name}-disk"
        files.mkdir()
        mount.mkdir()
        self.executable = mount / Path(shutil.copy(game.executable, files)).name
        self.server = rig.start("bindfs", "-f", files, mount)
        until(mount.is_mount, "the disk")
        self.prefix = with_mounts(f"mount --bind {self.executable} {game.executable}")

    def stall(self, pid: int, seconds: float) -> Plant | None:
        """The plant begins when the game's main thread, which presents, is seen to wait for the
        disk. There is none if the game got its code back before the server stopped."""
        # Opening a file on FUSE drops its pages, even those that several processes have mapped.
        with open(self.executable, "rb"), halted(self.server):
            deadline = time.monotonic() + BETWEEN_BURSTS_S
            while not proc_status(pid)["State"].startswith("D"):
                if time.monotonic() > deadline:
                    return None
                time.sleep(0.001)
            return hold("disk", seconds)


@contextmanager
def compiles_of(rig: Rig, pid: int) -> Iterator[list[Plant]]:
    """The list gets the times that the main thread spent in LLVM, which compiles for llvmpipe.

    They come from perf's samples. A compile also calls malloc and Mesa, so short gaps are joined.
    """
    period_ns, longest_gap_ns = 1_000_000, 4_000_000
    samples = rig.directory / "perf.data"
    perf = rig.start("perf", "record", "--quiet", "--no-buildid", "--no-bpf-event", "--no-inherit",
                     "--event", "cpu-clock", "--count", period_ns, "--clockid", "monotonic",
                     "--tid", pid, "--output", samples)
    plants: list[Plant] = []
    yield plants
    perf.send_signal(signal.SIGINT)
    perf.wait(PATIENCE)
    script = rig.start("perf", "script", "--input", samples, "--ns", "--fields", "time,ip,dso")
    for line in script.finish().lines:
        if "libLLVM" in line:
            end = int(line.partition(":")[0].replace(".", ""))
            goes_on = plants and end - plants[-1].end_ns <= longest_gap_ns
            start = plants.pop().start_ns if goes_on else end - period_ns
            plants.append(Plant("compile", start, end))


def keep(rig: Rig, program: Program, capture: Path, plants: list[Plant]) -> Path:
    """Copies the program's capture, and writes the truth beside it."""
    shutil.copyfile(rig.report(program)["path"], capture)
    capture.with_suffix(".truth").write_text(json.dumps(plants))
    return capture


def cold_run(rig: Rig, game: Game, folder: Path, seconds: float) -> Path:
    """The game plays with an empty shader cache."""
    rig.start_display()
    shutil.rmtree(rig.home() / ".cache", ignore_errors=True)
    with started(rig, game) as program, compiles_of(rig, program.pid) as plants:
        await_frames(rig, game, program, game.loading_frames)
        time.sleep(seconds)
    return keep(rig, program, folder / f"{game.name}-cold.gfxmon", plants)


def plain_run(rig: Rig, game: Game, folder: Path, seconds: float) -> Path:
    rig.start_display()
    with playing(rig, game) as program:
        time.sleep(seconds)
    return keep(rig, program, folder / f"{game.name}-plain.gfxmon", [])


def disturbed_run(rig: Rig, game: Game, folder: Path, rounds: int) -> Path:
    """Each round has a burst of each kind and length. One dip follows the last."""
    hog, display, disk = Hog(rig), Display(rig), Disk(rig, game)
    plants = []
    with playing(rig, game, disk.prefix) as program:
        kinds = (hog.burst, display.stop, lambda seconds: disk.stall(program.pid, seconds))
        for seconds, plant in itertools.product(BURSTS_S * rounds, kinds):
            time.sleep(BETWEEN_BURSTS_S)
            plants.append(plant(seconds))
        time.sleep(DIP_S)
        plants.append(hog.dip(DIP_S))
        time.sleep(DIP_S)
    return keep(rig, program, folder / f"{game.name}-disturbed.gfxmon",
                list(filter(None, plants)))


def record(rig: Rig, game: Game, folder: Path, seconds: float = 40, rounds: int = 5) -> list[Path]:
    """Makes all three runs of the game, in a rig with a daemon, and gives their captures."""
    folder.mkdir(parents=True, exist_ok=True)
    return [cold_run(rig, game, folder, seconds), plain_run(rig, game, folder, seconds),
            disturbed_run(rig, game, folder, rounds)]
