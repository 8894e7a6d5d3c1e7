"""Starts workloads/interactive.c, and sets the frames that it has logged beside a capture's."""
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rig import Program, Rig, until

DROPPED = -1
NO_KEY = -1


@dataclass
class Frame:
    true_displayed_ns: int
    true_key_ms: int
    displayed_ns: int | None  # a time, or DROPPED
    key_ns: int | None


def start(rig: Rig, steps: str, program: str = "interactive", **options: Any) -> Program:
    return rig.start(program, *steps.split(), **options)


def start_nested_weston(rig: Rig) -> None:
    """A compositor whose keyboard is that of the rig's X display, where the pointer is over it."""
    rig.start("weston", "--backend=x11-backend.so", "--use-pixman", "--socket=nested",
              "--shell=kiosk-shell.so", "--idle-time=0", "--no-config", "--width=200",
              "--height=200", stderr=subprocess.DEVNULL, env={"XDG_RUNTIME_DIR": rig.directory})
    until((rig.directory / "nested").exists, "weston")
    rig.env["WAYLAND_DISPLAY"] = str(rig.directory / "nested")


def recorded(capture: str | Path) -> list[Any]:
    """For each frame, the times of its present, of its display (or DROPPED) and of its key."""
    with closing(sqlite3.connect(capture)) as database:
        return database.execute(f"""
            SELECT time_ns, iif(dropped, {DROPPED}, time_ns + displayed_ns), time_ns - latency_ns
            FROM frames LEFT JOIN frame_values USING (time_ns, surface)
            ORDER BY time_ns""").fetchall()


def compare(lines: list[str], capture: str | Path) -> list[Frame]:
    """Gives the frames that the capture has, which must be the program's last ones."""
    rows = recorded(capture)
    truths = [[int(word) for word in words] for line in lines if len(words := line.split()) == 4]
    assert rows
    frames = []
    for (_, called_ns, *truth), (time_ns, *measured) in zip(truths[-len(rows):], rows, strict=True):
        assert called_ns <= time_ns
        frames.append(Frame(*truth, *measured))
    return frames


def explanation(capture: str | Path, code: str) -> str:
    """What the capture says in place of a figure that it lacks."""
    with closing(sqlite3.connect(capture)) as database:
        return str(database.execute("SELECT message FROM notes WHERE code = ?",
                                    [code]).fetchall()[-1][0])
