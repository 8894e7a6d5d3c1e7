"""Captures of format 1, which every later version has to read as this one does.

They were recorded with MaxSizePerCapture=300K, so both have folded minutes. Never make them anew:
a later format gets captures of its own. A report or a row may gain keys, but keeps those it had.
"""
import csv
import json
import shutil

import pytest

from rig import SOURCE, Rig

FIXTURES = SOURCE / "tests/fixtures"


@pytest.fixture(params=["format-1-game", "format-1-job"])
def kept(request, machine):
    """A machine without a daemon, a copy of the capture, and what is expected of that."""
    with Rig(machine) as rig:
        yield (rig, shutil.copy(FIXTURES / f"{request.param}.gfxmon", rig.directory),
               json.loads((FIXTURES / f"{request.param}.json").read_text()))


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


def test_a_capture_of_format_1_opens_whole(kept):
    rig, path, expected = kept
    assert cut_to(rig.json("report", path), expected["report"]) == expected["report"]
    for text in (rig.cli("report", path), rig.cli("report", path, "--html", "-"),
                 rig.cli("export", path, "--format", "html")):
        assert [word for word in expected["words"] if word not in text] == []
    for name, model in expected["exports"].items():
        assert cut_to(sample_of(rig, path, name), model) == model, name
    assert len(rig.trace({"path": path})) == expected["calls"]
    assert rig.json("import", path)["id"] == expected["report"]["id"]
