"""The fixtures and helpers that the tests of pages share. It is a plug-in: PYTEST_DONT_REWRITE."""
import shutil
import sqlite3
from contextlib import closing

import pytest

from browser import Browser
from rig import Rig, change
from runs import capture_of_frames
from synthetic import replace_frames

START = "(SELECT value FROM info WHERE key = 'start_ns')"


@pytest.fixture(scope="module")
def studio(machine):
    """A daemon that records each program once, for all tests."""
    with Rig(machine) as rig:
        rig.start_bus()
        rig.start_daemon("[Detect]\nAuto=no\n")
        yield rig


@pytest.fixture(scope="module")
def chromium(studio):
    with closing(Browser(studio)) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    yield chromium
    assert (chromium.complaints(), chromium.requests()) == ([], [])


@pytest.fixture(scope="module")
def staged(studio):
    """Ten seconds of 10 ms, with stutters at 2 and 6 s, a mark at 4 s, and a gap at 8 s."""
    path = capture_of_frames(
        studio, [10] * 200 + [50] + [10] * 395 + [80] + [10] * 192 + [500] + [10] * 150, "staged")
    change(path, f"""
        INSERT INTO moments VALUES ({START} + 4e9, 'boss fight');
        INSERT INTO gaps VALUES ({START} + 8.1e9, {START} + 8.4e9, 'lost', 7);
        INSERT INTO gpu_readings VALUES ({START}, 400, 'Radeon', 'load_permille'),
                                        ({START} + 1e9, 800, 'Radeon', 'load_permille');""")
    add_samples(path, {("main", "draw", "shade"): 60, ("main", "draw"): 15, ("main", "think"): 25})
    return path


def add_samples(path, stacks):
    """To a capture without any: so many of each stack, which is given from the outside in."""
    functions, calls, samples = {}, {(): None}, []
    for stack, count in stacks.items():
        for depth, name in enumerate(stack, 1):
            functions.setdefault(name, len(functions) + 1)
            calls.setdefault(stack[:depth], len(calls))
        samples += [calls[stack]] * count
    with closing(sqlite3.connect(path)) as capture, capture:
        capture.execute("INSERT INTO threads VALUES (1, 1, 'player')")
        capture.executemany("INSERT INTO functions VALUES (?2, ?1, 'game', 'own')",
                            functions.items())
        capture.executemany("INSERT INTO stacks (id, caller, function) VALUES (?, ?, ?)", (
            (id, calls[stack[:-1]], functions[stack[-1]]) for stack, id in calls.items() if id))
        capture.executemany(f"INSERT INTO samples VALUES ({START} + ?, 1, ?, 0, 0, NULL)",
                            enumerate(samples))


def copy(capture, name, times_ms=None):
    path = shutil.copy(capture, capture.with_name(f"{name}.gfxmon"))
    if times_ms is not None:
        replace_frames(path, times_ms)
        change(path, "DELETE FROM gaps")
    return path


def page_of(rig, *words, command="report", **options):
    page = rig.directory / "page.html"
    assert rig.cli(command, *words, "--html", page, **options) == ""
    return page


def drawn_frames(browser):
    """The milliseconds of those that the first graph has by themselves, as it reads them."""
    return dict(browser.run("return readFrames(arguments[0].dataset.frames).map(frame => "
                            "[frame.number, (frame.to - frame.from) / 1000])",
                            browser.find(".data")))
