"""Dips, and what limits the pace, of real programs under auto-detect alone."""
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

pytestmark = pytest.mark.alone


def seconds_at(report, frame):
    """When the present that ends this frame was made."""
    with closing(sqlite3.connect(report["path"])) as capture:
        return capture.execute(
            "SELECT (time_ns - (SELECT value FROM info WHERE key = 'start_ns')) / 1e9 FROM frames "
            "ORDER BY time_ns LIMIT 1 OFFSET ?", [frame]).fetchone()[0]


def longest_dip(report):
    return max(report["dips"], key=lambda dip: dip["lost_ms"])


def test_seconds_of_more_work_are_one_dip_in_its_function(rig):
    steps = "open coarse period=8000 play=200 work=40000 play=50 work=500 play=200"
    report = rig.report(rig.draw("egl", steps).finish())
    dip = longest_dip(report)
    assert (dip["cause"], dip["function"]) == ("cpu", "update_world")
    assert dip["start_s"] == pytest.approx(seconds_at(report, 199), abs=0.5)
    assert dip["start_s"] + dip["duration_s"] == pytest.approx(seconds_at(report, 249), abs=0.5)
    assert len([each for each in report["stutters"] if 200 <= each["frame"] < 250]) < 10
    assert report["verdict"]["kind"] == "cap"


def test_a_program_that_takes_the_cpu_for_seconds_is_the_rival_of_a_dip(rig):
    pinned = ["taskset", "--cpu-list", max(os.sched_getaffinity(0))]
    indexer = shutil.copy("/bin/sh", rig.directory / "indexer")
    program = rig.start(*pinned, "draw-egl", *"open period=10000 work=8000 play=250 wait play=90 "
                                              "wait play=250".split()).reach_wait()
    rival = rig.start("nice", "-n", -10, *pinned, indexer, "-c", "while :; do :; done")
    program.step()
    rival.kill()
    report = rig.report(program.resume().finish())
    dip = longest_dip(report)
    assert (dip["cause"], dip["rival"]) == ("scheduling", "indexer")
    assert {"cap", "scheduling"} <= {share["kind"] for share in report["verdict"]["shares"]}
