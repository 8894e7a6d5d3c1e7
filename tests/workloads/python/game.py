"""game.py ROUNDS [KIND]...: draws with GLX, and stalls in each kind of way, ROUNDS times.

It prints "waiting" and reads a line before its first frame.
For each stall it prints the frame's number, and the cause and function that a report should give.
It ends right after its last stall, without the interpreter's usual clean-up.
"""
import asyncio
import ctypes
import gc
import json
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator

from window import open_window

FRAMES_BEFORE = 150
FRAMES_BETWEEN = 30
STALL_S = 0.05


def deadline(factor: float = 1) -> float:
    return time.monotonic() + factor * STALL_S


def rebuild_navmesh() -> None:
    end = deadline(1.5)
    while time.monotonic() < end:
        sum(cell * cell for cell in range(20000))


class Physics:
    def step(self, depth: int = 40) -> None:
        if depth:
            self.step(depth - 1)
        else:
            self.collide()

    def collide(self) -> None:
        end = deadline(0.6)
        while time.monotonic() < end:
            for pair in range(2000):
                pair *= pair


def spawn_wave() -> Iterator[int]:
    end = deadline()
    while time.monotonic() < end:
        for enemy in range(2000):
            enemy *= enemy
        yield enemy


def save_game() -> None:
    """The time goes to the standard library, which the author cannot change."""
    end = deadline()
    while time.monotonic() < end:
        json.dumps([{"x": [1, 2]}] * 200, indent=1)


async def übersetze_dialog() -> None:
    await asyncio.sleep(0)
    end = deadline()
    while time.monotonic() < end:
        "ab".join(["text"] * 5000)


def await_server() -> None:
    time.sleep(STALL_S)


def inflate_texture() -> None:
    end = deadline()
    while time.monotonic() < end:
        for texel in range(2000):
            texel *= texel


def hash_level() -> None:
    """One call of a built-in function keeps the GIL until it returns."""
    sum(range(5000000))


def drop_level() -> None:
    gc.collect()


class Worker(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.jobs: queue.Queue[Callable[[], None]] = queue.Queue()

    def run(self) -> None:
        while True:
            self.jobs.get()()
            self.jobs.task_done()

    def wait_for(self, job: Callable[[], None]) -> None:
        self.jobs.put(job)
        self.jobs.join()

    def be_held_up_by(self, job: Callable[[], None]) -> None:
        """This thread waits only for the interpreter, which the worker has."""
        self.jobs.put(job)
        while self.jobs.unfinished_tasks:
            time.sleep(0.001)


def play(present: Callable[[], None], frames: int) -> None:
    for _ in range(frames):
        time.sleep(0.004)
        present()


def main(rounds: int, chosen: list[str]) -> None:
    worker, loop = Worker(), asyncio.new_event_loop()
    kinds: dict[str, tuple[str, Callable[[], object]]] = {
        "comprehension": ("cpu rebuild_navmesh", rebuild_navmesh),
        "method": ("cpu Physics.collide", Physics().step),
        "generator": ("cpu spawn_wave", lambda: list(spawn_wave())),
        "library": ("cpu save_game", save_game),
        "coroutine": ("cpu übersetze_dialog", lambda: loop.run_until_complete(übersetze_dialog())),
        "sleep": ("sleep await_server", await_server),
        "worker": ("cpu inflate_texture", lambda: worker.wait_for(inflate_texture)),
        "gil": ("cpu hash_level", lambda: worker.be_held_up_by(hash_level)),
        "gc": ("gc drop_level", drop_level),
        "gc-elsewhere": ("gc -", lambda: worker.be_held_up_by(drop_level)),
    }
    if not getattr(sys, "_is_gil_enabled", lambda: True)():
        del kinds["gil"]

    gc.disable()
    level = [[[]] for _ in range(600000)]
    present, frame = open_window(), FRAMES_BEFORE - 1
    worker.start()
    print("waiting", flush=True)
    input()
    play(present, FRAMES_BEFORE)
    for kind in (chosen or list(kinds)) * rounds:
        play(present, FRAMES_BETWEEN)
        frame += FRAMES_BETWEEN + 1
        truth, stall = kinds[kind]
        stall()
        present()
        print(frame, truth, flush=True)
    ctypes.CDLL(None)._exit(not level)


main(int(sys.argv[1]), sys.argv[2:])
