"""The per-frame figures reach every output, and an absent one says why."""
import csv
import json
import math
import re

import pytest
from pytest import approx

from rig import notes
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


def exported(gfxmon, capture, form, column, *options):
    rows = csv.DictReader(gfxmon.cli("export", capture, "--format", form, *options).splitlines())
    return [None if row[column] in ("", "NA") else float(row[column]) for row in rows]


@pytest.fixture
def plain(gfxmon):
    """A recorded capture, which has frame times only."""
    return Capture([10] * COUNT, exact_cpu_times=1).save(gfxmon.home() / "plain.gfxmon")


def test_a_surface_has_the_statistics_of_the_values_that_are_known(gfxmon):
    surface, = gfxmon.json("report", import_log(gfxmon))["surfaces"]
    assert surface["frame_ms"] == statistics([10])
    assert surface["gpu_ms"] == statistics(GPU_MS)
    assert surface["in_present_ms"] == statistics(IN_PRESENT_MS)


@pytest.mark.parametrize("cell", [45689, 10 ** 14, "4-Jan"])
def test_a_cell_that_a_spreadsheet_took_for_a_date_is_left_out_with_a_note(gfxmon, cell):
    report = gfxmon.json("report", import_log(gfxmon, [4] * 100 + [cell] + [4] * 99))
    assert report["surfaces"][0]["gpu_ms"] == statistics([4])
    assert "1 time is impossibly long" in next(
        note["message"] for note in report["notes"] if note["code"] == "IMPORT_INCOMPLETE")


def test_a_column_that_a_spreadsheet_kept_as_text_keeps_its_decimal_points(gfxmon):
    log = gfxmon.home() / "log.csv"
    log.write_text("Application;MsBetweenPresents;MsGPUBusy\n" +
                   "game;10,25;4.1234\ngame;10,25;NA\n" * 10)
    surface, = gfxmon.json("report", gfxmon.json("import", log)["id"])["surfaces"]
    assert surface["gpu_ms"] == statistics([4.1234])


def test_a_part_has_the_statistics_of_its_own_frames(gfxmon):
    capture = import_log(gfxmon, [1] * 100 + [3] * 100)
    surface, = gfxmon.json("report", capture, "--from", 1.2)["surfaces"]
    assert surface["gpu_ms"] == statistics([3])


def test_the_text_and_the_page_say_the_same(gfxmon):
    capture = import_log(gfxmon, [4] * 199 + [8])
    words = "average 4.02, p50 4.00, p95 4.00, p99 4.00, maximum 8.00 ms"
    assert re.search(r"average +p50 +p95 +p99 +maximum\n(.*\n)* +GPU time +4.02( +4.00){3} +8.00\n",
                     gfxmon.cli("report", capture))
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
    assert heading[-4:] == ["STUTTERS", "GPU-MS", "CAPTURE", "CHANGED"]
    assert float(row[-2]) == approx(sum(GPU_MS) / COUNT, abs=0.01)


def test_an_absent_figure_is_null_and_says_why(gfxmon, plain):
    surface, = gfxmon.json("report", plain)["surfaces"]
    assert (surface["gpu_ms"], surface["low_0_1_percent_fps"]) == (None, None)
    assert surface["displayed"] is None
    assert {key: why["code"] for key, why in surface["unknown"].items()} == {
        **dict.fromkeys(["cpu_ms", "runnable_ms", "blocked_ms"], "NO_CPU_TIMES"),
        "in_present_ms": "NO_PRESENT_TIMES", "gpu_ms": "NO_GPU_TIMES",
        "displayed_ms": "NO_DISPLAY_TIMES", "present_mode": "NO_PRESENT_MODE",
        **dict.fromkeys(["latency_ms", "display_latency_ms"], "NO_INPUT_LATENCY")}
    for text in gfxmon.cli("report", plain), gfxmon.cli("report", plain, "--html", "-"):
        assert re.search(r"Unknown.{,12}GPU time: it takes the amdgpu driver", text, re.DOTALL)
        assert re.search(r"0.1% low.{,40}not enough frames \(needs 1,000\)", text)

    assert exported(gfxmon, plain, "frames", "gpu_ms") == [None] * (COUNT + 1)
    assert gfxmon.cli("export", plain, "--format", "presentmon").split("\n")[0].endswith(
        ",TimeInMs,MsBetweenPresents,MsBetweenDisplayChange,MsInPresentAPI")
    assert "GPU time" not in gfxmon.cli("compare", plain, plain)


@pytest.fixture
def whole(gfxmon):
    """Each frame takes 10 ms, every fourth is dropped, and every tenth follows a key press."""
    return Capture([10] * COUNT, exact_cpu_times=1).count_times(6, 1).change("""
        INSERT INTO frame_values (surface, time_ns, dropped, in_present_ns, gpu_ns, displayed_ns,
                                  latency_ns)
        SELECT surface, time_ns, nullif(rowid % 4 = 1, 0), 500000, 8000000,
               iif(rowid % 4 = 1, NULL, 20000000), iif(rowid % 10 = 0, 7654321, NULL)
        FROM frames WHERE rowid > 1;
        INSERT INTO surface_states (surface, time_ns, present_mode) VALUES (1, 1, 'fifo')
        """).save(gfxmon.home() / "whole.gfxmon")


WHOLE = {"frame_ms": 10, "cpu_ms": 6, "runnable_ms": 1, "blocked_ms": 3, "in_present_ms": 0.5,
         "gpu_ms": 8, "displayed_ms": 20, "latency_ms": 7.654321, "display_latency_ms": 27.654321}


def assert_is_whole(surface):
    assert {key: surface[key] for key in WHOLE} == {
        key: statistics([value]) for key, value in WHOLE.items()}
    assert surface["displayed"] == approx({"frames": 150, "dropped": 50, "avg_fps": 75})
    assert surface["unknown"] == {}
    assert list(surface["measured_frames"].values()) == [200] * 6 + [150, 20, 20]


def test_a_report_has_every_figure(gfxmon, whole):
    assert_is_whole(gfxmon.json("report", whole)["surfaces"][0])
    text = gfxmon.cli("report", whole)
    assert "  Displayed   150 frames, 50 dropped, 75.0 fps\n" in text and "Unknown" not in text
    assert "  Input       20 frames followed a key press\n" in text and "Partial" not in text


def test_every_figure_comes_back_from_a_presentmon_log(gfxmon, whole):
    log = gfxmon.home() / "log.csv"
    gfxmon.cli("export", whole, "--format", "presentmon", "--with-names", "-o", log)
    assert_is_whole(gfxmon.json("report", gfxmon.json("import", log)["id"])["surfaces"][0])
    assert exported(gfxmon, whole, "presentmon", "MsBetweenDisplayChange")[:6] == [
        None, 10, 10, None, 20, 10]


def test_the_frames_export_has_every_figure_in_its_order(gfxmon, whole):
    lines = gfxmon.cli("export", whole, "--format", "frames", "--with-names").splitlines()
    assert lines[0].split(",") == ["surface", "frame", "time_ns", *WHOLE, "dropped"]
    assert [float(cell) for cell in lines[10].split(",")[3:]] == [*WHOLE.values(), 0]
    assert exported(gfxmon, whole, "frames", "dropped")[:6] == [None, 0, 0, 0, 1, 0]
    lines = gfxmon.cli("export", whole, "--format", "frames", "--json").splitlines()
    assert [json.loads(line)["dropped"] for line in lines[:5:2]] == [None, False, True]


def test_compare_and_history_have_every_figure(gfxmon, whole):
    gfxmon.cli("import", whole)
    for run in gfxmon.json("compare", whole, whole)["sides"][0], gfxmon.json("history", "game")[0]:
        assert {key: run[key] for key in list(WHOLE)[1:]} == {
            key: statistics([WHOLE[key]]) for key in list(WHOLE)[1:]}
        assert (run["displayed_fps"], run["dropped_frames"]) == (approx(75), 50)


@pytest.mark.parametrize("form", ["frames", "presentmon"])
def test_an_export_for_sharing_does_not_show_when_keys_were_pressed(gfxmon, whole, form):
    result = gfxmon.try_cli("export", whole, "--format", form)
    assert "8.000000" in result.stdout and "654321" not in result.stdout
    assert "[KEY_TIMES_LEFT_OUT]" in result.stderr


def test_a_page_has_the_distribution_of_the_latency(gfxmon, whole):
    assert "<dt>Input to present</dt>\n<dd>average 7.65, " in gfxmon.cli(
        "report", whole, "--html", "-")


def test_cpu_times_that_may_be_off_by_a_tick_are_not_shown(gfxmon):
    path = Capture([10] * COUNT).count_times(6, 1).save(gfxmon.home() / "old.gfxmon")
    surface, = gfxmon.json("report", path)["surfaces"]
    assert surface["cpu_ms"] is None
    for key in "cpu_ms", "in_present_ms":
        assert "the gfxmon that made this capture" in surface["unknown"][key]["message"]


def test_a_figure_that_many_frames_lack_says_how_many_have_it(gfxmon):
    assert "  Partial     GPU time covers 50 of 200 frames\n" in gfxmon.cli(
        "report", import_log(gfxmon, [4] * 50 + [None] * 150))


def test_a_display_column_without_any_time_drops_no_frame(gfxmon):
    log = gfxmon.home() / "log.csv"
    log.write_text("Application,MsBetweenPresents,MsUntilDisplayed\n" + "game,10,NA\n" * 20)
    surface, = gfxmon.json("report", gfxmon.json("import", log)["id"])["surfaces"]
    assert surface["displayed"] is None


def test_compare_says_that_presentmons_running_time_includes_waits(gfxmon, whole):
    log = gfxmon.home() / "log.csv"
    log.write_text("Application,MsBetweenPresents,MsCPUBusy\n" + "game,10,9\n" * COUNT)
    sides = gfxmon.json("compare", whole, gfxmon.json("import", log)["id"])["sides"]
    assert [[remark["kind"] for remark in side["remarks"]] for side in sides] == [[], ["cpu-busy"]]


def test_a_note_on_a_figure_stands_in_its_place_only(gfxmon):
    capture = Capture([10] * COUNT)
    capture.insert("notes", code="NO_GPU_TIMES",
                   message="The frames' GPU times are not known: the driver is i915.")
    path = capture.save(gfxmon.home() / "noted.gfxmon")
    assert "GPU time: the driver is i915.\n" in gfxmon.cli("report", path)
    assert "NO_GPU_TIMES" not in notes(gfxmon.json("report", path))


@pytest.mark.parametrize("heading, shown, dropped", [
    ("msBetweenPresents,Dropped,msUntilDisplayed,msSinceInput", "10,0,20,5", "10,1,0,0"),
    ("FrameTime,CPUBusy,DisplayLatency,AllInputToPhotonLatency", "10,9,29,25", "10,9,NA,NA"),
    ("MsBetweenPresents,MsUntilDisplayed,MsAllInputToPhotonLatency", "10,20,25", "10,NA,NA"),
], ids=["1", "2.0", "2.3"])
def test_each_version_of_presentmon_gives_the_same_display_times(gfxmon, heading, shown, dropped):
    log = gfxmon.home() / "log.csv"
    log.write_text(f"Application,{heading}\n" + f"game,{shown}\ngame,{dropped}\n" * 20)
    surface, = gfxmon.json("report", gfxmon.json("import", log)["id"])["surfaces"]
    assert surface["displayed"] == approx({"frames": 20, "dropped": 20, "avg_fps": 50})
    assert [surface[key] for key in ("displayed_ms", "latency_ms", "display_latency_ms")] == [
        statistics([20]), statistics([5]), statistics([25])]
