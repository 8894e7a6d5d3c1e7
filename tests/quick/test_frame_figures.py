"""The per-frame figures of a PresentMon log reach every output, and an absent one says why."""
import csv
import json
import math
import re

import pytest
from pytest import approx

from synthetic import Capture

COUNT = 200
GPU_MS = [4 + (i * 37 % COUNT) / 100 for i in range(COUNT)]
IN_PRESENT_MS = [None if i % 10 == 0 else i / 1000 for i in range(COUNT)]


def import_log(gfxmon, gpu_ms=GPU_MS, in_present_ms=IN_PRESENT_MS):
    """Gives the id of a capture whose frames take 10 ms. None stands for a missing value."""
    log = gfxmon.home() / "log.csv"
    log.write_text("Application,MsBetweenPresents,MsInPresentAPI,MsGPUBusy\n" + "".join(
        f"game,10,{in_present},{gpu}\n".replace("None", "NA")
        for in_present, gpu in zip(in_present_ms, gpu_ms, strict=True)))
    return gfxmon.json("import", log)["id"]


def statistics(values):
    known = sorted(value for value in values if value is not None)
    ranks = {f"p{percent}": known[math.ceil(len(known) * percent / 100) - 1]
             for percent in (50, 95, 99)}
    return approx({"avg": sum(known) / len(known), **ranks, "max": known[-1]}, abs=1e-6)


def exported(gfxmon, capture, form, column):
    rows = csv.DictReader(gfxmon.cli("export", capture, "--format", form).splitlines())
    return [None if row[column] in ("", "NA") else float(row[column]) for row in rows]


@pytest.fixture
def plain(gfxmon):
    """A recorded capture, which has frame times only."""
    return Capture([10] * COUNT).save(gfxmon.home() / "plain.gfxmon")


def test_a_surface_has_the_statistics_of_the_values_that_are_known(gfxmon):
    surface, = gfxmon.json("report", import_log(gfxmon))["surfaces"]
    assert surface["frame_ms"] == statistics([10])
    assert surface["gpu_ms"] == statistics(GPU_MS)
    assert surface["in_present_ms"] == statistics(IN_PRESENT_MS)


def test_a_cell_that_a_spreadsheet_took_for_a_date_is_left_out_with_a_note(gfxmon):
    report = gfxmon.json("report", import_log(gfxmon, [4] * 100 + [45689] + [4] * 99))
    assert report["surfaces"][0]["gpu_ms"] == statistics([4])
    assert "1 time is impossibly long" in next(
        note["message"] for note in report["notes"] if note["code"] == "IMPORT_INCOMPLETE")


def test_a_part_has_the_statistics_of_its_own_frames(gfxmon):
    capture = import_log(gfxmon, [1] * 100 + [3] * 100)
    surface, = gfxmon.json("report", capture, "--from", 1.2)["surfaces"]
    assert surface["gpu_ms"] == statistics([3])


def test_the_text_and_the_page_say_the_same(gfxmon):
    capture = import_log(gfxmon, [4] * 199 + [8])
    words = "average 4.02, p50 4.00, p95 4.00, p99 4.00, maximum 8.00 ms"
    assert f"  GPU time    {words}\n" in gfxmon.cli("report", capture)
    assert f"<dt>GPU time</dt>\n<dd>{words}</dd>" in gfxmon.cli("report", capture, "--html", "-")


def test_the_exports_have_each_value_with_its_frame(gfxmon):
    capture = import_log(gfxmon)
    # The first present ends no frame.
    assert exported(gfxmon, capture, "frames", "gpu_ms") == approx([None, *GPU_MS])
    assert exported(gfxmon, capture, "frames", "in_present_ms") == approx([None, *IN_PRESENT_MS])
    lines = gfxmon.cli("export", capture, "--format", "frames", "--json").splitlines()
    assert [json.loads(line)["gpu_ms"] for line in lines] == approx([None, *GPU_MS])
    assert exported(gfxmon, capture, "presentmon", "MsGPUBusy") == approx(GPU_MS)
    assert exported(gfxmon, capture, "presentmon", "MsInPresentAPI") == approx(IN_PRESENT_MS)


def test_compare_shows_a_figure_that_only_some_sides_have(gfxmon, plain):
    # Logs with the same frame times would be one capture, so these differ in length.
    runs = [import_log(gfxmon, [ms] * ms * 50, [None] * ms * 50) for ms in (4, 6)]
    first, second = gfxmon.json("compare", *runs, "vs", plain)["sides"]
    assert (first["gpu_ms"], second["gpu_ms"]) == (statistics([5]), None)
    assert [run["gpu_ms"] for run in first["runs"]] == [statistics([4]), statistics([6])]
    assert re.search(r"GPU time \(p99\) +5.00 ms +-\n", gfxmon.cli("compare", *runs, "vs", plain))


def test_the_history_keeps_the_figures_after_the_capture_is_deleted(gfxmon):
    gfxmon.cli("rm", import_log(gfxmon, in_present_ms=[None] * COUNT))
    run, = gfxmon.json("history", "game")
    assert (run["has_capture"], run["in_present_ms"]) == (False, None)
    assert run["gpu_ms"] == statistics(GPU_MS)
    heading, row = (line.split() for line in gfxmon.cli("history", "game").splitlines())
    assert heading[-4:] == ["STUTTERS", "GPU-TIME-MS", "CAPTURE", "CHANGED"]
    assert float(row[-2]) == approx(sum(GPU_MS) / COUNT, abs=0.01)


def test_an_absent_figure_is_null_and_says_why(gfxmon, plain):
    surface, = gfxmon.json("report", plain)["surfaces"]
    assert (surface["gpu_ms"], surface["low_0_1_percent_fps"]) == (None, None)
    for text in gfxmon.cli("report", plain), gfxmon.cli("report", plain, "--html", "-"):
        assert re.search(r"GPU time.{,12}not measured: \w", text, re.DOTALL)
        assert re.search(r"0.1% low.{,40}not enough frames \(needs 1,000\)", text)

    assert exported(gfxmon, plain, "frames", "gpu_ms") == [None] * (COUNT + 1)
    assert gfxmon.cli("export", plain, "--format", "presentmon").split("\n")[0].endswith(
        ",TimeInMs,MsBetweenPresents,MsBetweenDisplayChange,MsInPresentAPI")
    assert "GPU time" not in gfxmon.cli("compare", plain, plain)
