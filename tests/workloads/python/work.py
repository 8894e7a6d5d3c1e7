"""work.py: waits for a line, and then spends some time in each of many kinds of stack.

For each it prints a line of JSON: its name, the thread, the start and the end, and the file and
line of each calling frame as the interpreter itself sees them, the outermost first.
"""
import asyncio
import ctypes
import gc
import json
import os
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from types import FrameType

from window import open_window

STAY_S = 0.08


def stay(name: str) -> int:
    frame: FrameType | None = sys._getframe(1)
    calls = []
    while frame:
        calls.insert(0, (os.path.basename(frame.f_code.co_filename), frame.f_lineno))
        frame = frame.f_back
    start, end = time.monotonic_ns(), time.thread_time() + STAY_S
    while time.thread_time() < end:
        for number in range(3000):
            number *= number
    print(json.dumps([name, threading.get_native_id(), start, time.monotonic_ns(), calls]))
    return 0


def numbers() -> Iterator[int]:
    yield stay("generator")


def relay() -> Iterator[int]:
    yield from numbers()


async def fetch() -> None:
    await asyncio.sleep(0)
    stay("coroutine")


async def serve() -> None:
    await fetch()


def descend(name: str, depth: int) -> int:
    return descend(name, depth - 1) if depth else stay(name)


def descend_through_c(depth: int) -> int:
    return sum(map(descend_through_c, [depth - 1])) if depth else stay("through C")


def compare(left: int, right: int) -> int:
    return stay("callback")


def sort_in_c() -> None:
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)


class Größe:
    def __init__(self, name: str) -> None:
        self.测量(name)

    def 测量(self, name: str) -> None:
        def 𠮷() -> None:
            if name:
                stay(name)
        𠮷()


class Cycle:
    def __del__(self) -> None:
        stay("finaliser")


def collect() -> None:
    cycle = Cycle()
    setattr(cycle, "itself", cycle)
    del cycle
    gc.collect()


def compress() -> None:
    end, data = time.thread_time() + STAY_S, os.urandom(100000)
    while time.thread_time() < end:
        zlib.compress(data)


def nap() -> None:
    time.sleep(0.3)


def replace_code() -> None:
    """Each function is freed before the next is made, which then gets its memory."""
    for number in range(10, 50):
        scope = {"time": time}
        exec(f"def mod_{number}(end):\n while time.monotonic_ns() < end: pass", scope)
        start = time.monotonic_ns()
        eval(f"mod_{number}({start + (2 + number % 4 * 10) * 10 ** 6})", scope)
        print(json.dumps([f"mod_{number}", 0, start, time.monotonic_ns(), None]))
        scope.clear()


def main() -> None:
    open_window()()
    print("waiting", flush=True)
    input()
    compress()
    list(relay())
    asyncio.run(serve())
    descend("deep", 200)
    descend("too deep", 900)
    descend_through_c(20)
    sort_in_c()
    sorted([1], key=lambda _: stay("lambda"))

    # After some calls the interpreter runs `__init__` in another way.
    for name in [""] * 100 + ["names"]:
        Größe(name)
    thread = threading.Thread(target=descend, args=("thread", 3))
    thread.start()
    thread.join()
    collect()
    nap()
    replace_code()


main()
