"""The truth about a screen, from Linux's own trace, and a capture's readings to hold against it."""
import re
import sqlite3
import statistics
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from rig import Program, Rig, until

TRACING = Path("/sys/kernel/tracing")

# The daemon reads its clock and the counts one after the other, and a flip can come in between.
FLIPS_OFF_MAX = 1


class Trace:
    """Logs the vertical blanks, the events that DRM sends, and the calls of the legacy flip."""

    def __init__(self) -> None:
        if not (TRACING / "kprobe_events").read_text():
            (TRACING / "kprobe_events").write_text("p:drm/page_flip drm_mode_page_flip_ioctl")
        (TRACING / "trace_clock").write_text("mono")
        (TRACING / "events/drm/enable").write_text("1")
        (TRACING / "trace").write_text("")

    def times_ns(self, event: str) -> list[int]:
        found = re.findall(rf" ([\d.]+): {event}", (TRACING / "trace").read_text())
        return [round(float(seconds) * 1e9) for seconds in found]

    def sent_ns(self) -> list[int]:
        """Gives the times of the events that went to a process. Weston's are all flips."""
        return self.times_ns("drm_vblank_event_delivered: file=0*[1-9a-f]")

    def period_ms(self) -> float:
        blanks = [(int(number), int(time)) for number, time in re.findall(
            r"drm_vblank_event: .*seq=(\d+), time=(\d+)", (TRACING / "trace").read_text())]
        return statistics.median((b[1] - a[1]) / (b[0] - a[0]) / 1e6
                                 for a, b in zip(blanks, blanks[1:]) if b[0] > a[0])


def is_counting() -> bool:
    return "drm_send_event_timestamp_locked" in (TRACING / "enabled_functions").read_text()


def query(rig: Rig, program: Program, sql: str) -> list[tuple]:
    """Reads the program's capture, whoever owns it, while it is being written."""
    for path in rig.state.glob("captures/*/*.gfxmon"):
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as capture:
            if capture.execute("SELECT value FROM info WHERE key = 'pid'").fetchone() == (
                    program.pid,):
                return capture.execute(sql).fetchall()
    return []


def readings(rig: Rig, program: Program, name: str = "screen_updates") -> list[tuple[int, float]]:
    return query(rig, program, "SELECT time_ns, value FROM series_values JOIN series ON series = id"
                               f" WHERE name = '{name}' ORDER BY time_ns")


def await_while_running(program: Program, condition: Callable[[], object], what: str) -> None:
    until(lambda: condition() or program.poll() is not None, what)
    assert program.returncode is None


def await_readings(rig: Rig, program: Program, count: int, name: str = "screen_updates") -> None:
    await_while_running(program, lambda: len(readings(rig, program, name)) >= count, name)


def await_note(rig: Rig, program: Program, words: str) -> None:
    sql = f"SELECT 1 FROM notes WHERE code = 'NO_SCREEN_UPDATES' AND message LIKE '%{words}%'"
    await_while_running(program, lambda: query(rig, program, sql), words)


def miscounts(rig: Rig, program: Program, truth: Callable[[], list[int]]) -> list[int]:
    """Gives, for each second but the first, how many more flips the capture has than the truth."""
    ends = [time for time, _ in readings(rig, program, "refresh_period")]
    rates = dict(readings(rig, program))
    flips_ns = truth()
    return [round(rates[end] * (end - start) / 1e9) - sum(start < time <= end for time in flips_ns)
            for start, end in zip(ends, ends[1:]) if end in rates and end - start < 1.9e9]
