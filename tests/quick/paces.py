"""Frame times with a given rhythm, and the measurements that go with them in a capture."""
from collections.abc import Iterable
from itertools import pairwise
from random import Random

from synthetic import Capture, at


def steady(fps: float, seconds: float = 4.2) -> list[float]:
    return [1000 / fps] * round(seconds * fps)


def drifting(fps: float, deviation: float, seconds: float = 4.2) -> list[float]:
    """Each frame takes its own time, up to this part more or less than the mean."""
    random = Random(1)
    return [ms * random.uniform(1 - deviation, 1 + deviation) for ms in steady(fps, seconds)]


def jittery(fps: float, jitter_ms: float, seconds: float = 4.2) -> list[float]:
    """Each present comes up to this much after the tick of a clock."""
    random = Random(1)
    delays = [random.uniform(0, jitter_ms) for _ in range(round(seconds * fps) + 1)]
    return [1000 / fps + after - before for before, after in pairwise(delays)]


def count_times(capture: Capture, running: float, runnable: float = 0, from_ms: float = 0,
                to_ms: float = 1e9) -> Capture:
    """Sets these parts of each frame that ends in this time as the thread's own counts."""
    frame_us = "(time_ns - (SELECT time_ns FROM frames b WHERE b.rowid = frames.rowid - 1)) / 1000"
    return capture.change(
        f"UPDATE frames SET cpu_us = round({running} * {frame_us}), "
        f"runnable_us = round({runnable} * {frame_us}) "
        f"WHERE time_ns > {at(from_ms + 0.01)} AND time_ns <= {at(to_ms + 0.01)}")


def add_readings(capture: Capture, name: str, values: Iterable[float | None],
                 subject: str | None = None) -> Capture:
    """Adds a value for each second of the capture, where it is not None."""
    series = capture.insert("series", name=name, subject=subject, unit="")
    for second, value in enumerate(values, 1):
        if value is not None:
            capture.insert("series_values", series=series, time_ns=at(1000 * second), value=value)
    return capture
