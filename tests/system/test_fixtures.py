"""Captures of each format, which every later version has to read as the one that made them did.

Those of programs were recorded with MaxSizePerCapture=300K, so they have folded minutes. Never make
them anew: a later format gets captures of its own. A report or a row may gain keys, but keeps those
it had. Only the judgement of the stutters may change, with its rules.
"""
import csv
import fcntl
import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from rig import SOURCE, change

FIXTURES = SOURCE / "tests/fixtures"
NAMES = ["format-1-game", "format-1-job", "format-2-game", "format-2-log"]

# Root may write to any file, so the tests of read-only files run as another user.
USER = "nobody" if os.geteuid() == 0 else None


def copy_of(gfxmon, name):
    """A copy of the capture in a folder of its own, and what is expected of that capture."""
    folder = gfxmon.home(USER) / "captures"
    folder.mkdir()
    path = folder / f"{name}.gfxmon"
    shutil.copyfile(FIXTURES / path.name, path)
    if USER:
        shutil.chown(folder, USER)
        shutil.chown(path, USER)
    return path, json.loads((FIXTURES / f"{name}.json").read_text())


def contents(folder):
    return {path.name: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.iterdir()}


def cut_to(value, model):
    """Without the keys that the model lacks."""
    if isinstance(value, dict) and isinstance(model, dict):
        return {key: cut_to(value[key], model[key]) for key in model if key in value}
    if isinstance(value, list) and isinstance(model, list) and len(value) == len(model):
        return [cut_to(*pair) for pair in zip(value, model)]
    return value


def sample_of(rig, path, name):
    """How many rows an export has, and its last."""
    text = rig.cli("export", path, "--format", name)
    if name == "chrome":
        rows = [{"name": event["name"], "ts": event["ts"]}
                for event in json.loads(text)["traceEvents"] if event["ph"] != "M"]
    elif name == "folded":
        rows = sorted(text.splitlines())
    else:
        rows = list(csv.DictReader(text.splitlines()[2 if name == "mangohud" else 0:]))
    return {"rows": len(rows), "last": rows[-1] if rows else None}


@pytest.mark.parametrize("name", NAMES)
def test_a_capture_opens_whole_and_is_left_as_it_was(gfxmon, name):
    path, expected = copy_of(gfxmon, name)
    before = contents(path.parent)

    assert cut_to(gfxmon.json("report", path), expected["report"]) == expected["report"]
    for text in (gfxmon.cli("report", path), gfxmon.cli("report", path, "--html", "-"),
                 gfxmon.cli("export", path, "--format", "html")):
        assert [word for word in expected["words"] if word not in text] == []
    assert {form: cut_to(sample_of(gfxmon, path, form), model)
            for form, model in expected["exports"].items()} == expected["exports"]
    assert len(gfxmon.trace({"path": path})) == expected["calls"]
    imported = gfxmon.json("import", path)
    assert cut_to(gfxmon.json("report", imported["id"]), expected["report"]) == expected["report"]
    assert contents(path.parent) == before


@pytest.mark.parametrize("name", NAMES)
def test_a_read_only_capture_in_a_read_only_folder_opens_whole_and_in_part(gfxmon, name):
    path, expected = copy_of(gfxmon, name)
    part = gfxmon.json("report", path, "--from", 0.5, user=USER)
    path.chmod(0o444)
    path.parent.chmod(0o555)
    try:
        report = gfxmon.json("report", path, user=USER)
        assert cut_to(report, expected["report"]) == expected["report"]
        assert gfxmon.json("report", path, "--from", 0.5, user=USER) == part
    finally:
        path.parent.chmod(0o755)


ONE_MORE = "INSERT INTO frames SELECT 1, max(time_ns) + 4000000, 1, NULL, NULL, NULL FROM frames"


@pytest.mark.parametrize("suffixes", [[], ["-wal"], ["-wal", "-shm"]], ids=repr)
def test_a_read_only_capture_of_a_killed_recorder_opens_with_what_is_left(gfxmon, suffixes):
    path, expected = copy_of(gfxmon, "format-1-game")
    left = path.parent / "left #1?%41 é" / path.name
    left.parent.mkdir()
    with closing(sqlite3.connect(path, isolation_level=None)) as recorder:
        recorder.executescript(f"PRAGMA journal_mode = WAL; {ONE_MORE}")
        for suffix in ("", *suffixes):
            os.chmod(shutil.copyfile(f"{path}{suffix}", f"{left}{suffix}"), 0o444)
    before = contents(left.parent)
    left.parent.chmod(0o555)
    try:
        assert gfxmon.json("report", left, user=USER)["frames"] == (
            expected["report"]["frames"] + bool(suffixes))
        assert contents(left.parent) == before
    finally:
        left.parent.chmod(0o755)


def test_a_capture_of_format_1_can_be_read_while_its_recorder_writes(gfxmon):
    """Like a recorder, this holds the lock, has a write-ahead log and keeps a transaction open."""
    path, expected = copy_of(gfxmon, "format-1-game")
    with open(path, "rb") as lock, closing(sqlite3.connect(path, isolation_level=None)) as recorder:
        fcntl.flock(lock, fcntl.LOCK_EX)
        recorder.executescript("PRAGMA journal_mode = WAL; BEGIN")
        for added in (1, 2):
            for statement in (ONE_MORE, "COMMIT", "BEGIN IMMEDIATE"):
                recorder.execute(statement)
            report = gfxmon.json("report", path)
            assert (report["state"], report["frames"]) == (
                "recording", expected["report"]["frames"] + added)
        assert recorder.execute("SELECT * FROM pragma_user_version, pragma_journal_mode"
                                ).fetchall() == [(1, "wal")]


def test_a_capture_of_a_later_format_is_refused(gfxmon):
    path, _ = copy_of(gfxmon, "format-2-log")
    change(path, "PRAGMA user_version = 3")
    for command in ("report", "import"):
        assert "has format 3, and this version of gfxmon reads formats up to 2" in gfxmon.refusal(
            "CAPTURE_TOO_NEW", command, path)
