"""Compares a capture's display times with those that the workload draw-present has logged."""
import sqlite3
from bisect import bisect_right
from contextlib import closing

# A frame's fate is the time at which it was displayed, DROPPED, or None if that is unknown.
DROPPED = "dropped"
Fate = int | str | None
Frames = list[tuple[int, Fate]]


def recorded_fates(path: str) -> list[Frames]:
    """For each surface, the time and fate of each present."""
    surfaces: dict[int, Frames] = {}
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as capture:
        for surface, time_ns, displayed_ns, dropped in capture.execute(
                "SELECT surface, time_ns, time_ns + displayed_ns, dropped FROM frames "
                "LEFT JOIN frame_values USING (surface, time_ns) ORDER BY time_ns, surface"):
            surfaces.setdefault(surface, []).append((time_ns, DROPPED if dropped else displayed_ns))
    return list(surfaces.values())


def why_no_fates(path: str) -> str:
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as capture:
        notes = dict(capture.execute("SELECT code, message FROM notes"))
    return str(notes.get("NO_DISPLAY_TIMES", ""))


def logged_fates(lines: list[str]) -> list[Frames]:
    """For each window, the time just before each present call, and the frame's fate."""
    windows: dict[int, Frames] = {}
    for window, time_ns, fate in sorted(map(str.split, lines), key=lambda row: int(row[1])):
        windows.setdefault(int(window), []).append(
            (int(time_ns), fate if fate == DROPPED else int(fate)))
    return [windows[number] for number in sorted(windows)]


def pair_with_truth(recorded: Frames, logged: Frames) -> list[tuple[Fate, Fate]]:
    """The recorded and the true fate of each recorded frame."""
    times = [time_ns for time_ns, _ in logged]
    return [(fate, logged[bisect_right(times, time_ns) - 1][1]) for time_ns, fate in recorded]
