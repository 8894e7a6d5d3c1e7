"""The gate on real runs that go wrong or cost far more. quick/test_gate.py has its rules."""
import shutil
import signal

import pytest

from rig import PATIENCE, change, until
from runs import judge

pytestmark = pytest.mark.alone

SECOND = 10 ** 9


def test_real_runs_that_crash_fail_or_hang_do_not_pass(manual):
    def record(ending):
        path = manual.directory / f"{ending}.gfxmon"
        manual.try_cli("run", "-o", path, "draw-egl", "open", "pace=2000", "frames=150", ending)
        return path

    good = record("exit=0")
    for ending, kind in ((f"signal={signal.SIGSEGV:d}", "crash"), ("exit=7", "exit-status"),
                         ("burn=2000", "hang")):
        status, kinds = judge(manual, good, record(ending))
        assert status == 3 and kind in kinds

    stopped = record(f"signal={signal.SIGTERM:d}")
    status, kinds = judge(manual, good, stopped)
    assert status == 3 and "exit-status" in kinds and "crash" not in kinds
    assert judge(manual, stopped, stopped) == (0, [])


def test_a_restart_leaves_one_run_in_the_history_and_none_that_passes(rig):
    program = rig.draw("egl", "open frames=150 wait frames=120").reach_wait()
    rig.cli("list")
    rig.daemon.terminate()
    rig.daemon.wait(PATIENCE)
    rig.start_daemon()
    until(lambda: program.pid in rig.programs(), "the watch")
    rig.cli("list")
    ids = [report["id"] for report in rig.reports(program.resume().finish().pid)]

    assert [judge(rig, each, each) for each in ids] == [(1, ["cut-short"])] * 2
    run, = rig.json("history", "draw-egl")
    assert (run["captures"], run["frames"]) == (ids, 270)


def test_real_work_under_a_frame_cap_fails(manual):
    paths = [manual.profile("draw-egl", "open", "period=12000", f"work={us}", "play=120")[0]["path"]
             for us in (300, 9000)]
    assert judge(manual, *paths)[0] == 3


def test_more_idle_time_does_not_pass_though_the_figures_leave_it_out(manual):
    busy, idle = (manual.profile("draw-glx", "open", "period=10000", *steps, "play=120")[0]["path"]
                  for steps in ([], ["plant=input", "stall=400", "every=50"]))
    result = manual.try_cli("compare", busy, idle, "--metric", "stutters", "--fail-if-slower", 20)
    assert result.returncode == 1 and "B was idle for" in result.stderr


def test_a_job_whose_launches_fail_or_that_waits_between_them_fails(manual):
    def record(*steps):
        return manual.profile("compute-opencl", "open", *steps)[0]["path"]

    record("scale=1")
    good = record(*["scale=2"] * 10)
    status, kinds = judge(manual, good, record(*["scale=2", "fail=2"] * 10))
    assert status == 3 and "failed-commands" in kinds
    assert judge(manual, good, record("fail=20"))[0] == 3
    status, kinds = judge(manual, good, record(*["scale=2", "sleep=150"] * 10))
    assert status == 3 and "wall-time" in kinds


def test_time_between_kernels_counts_before_the_whole_has_doubled(manual):
    def record(period_ms):
        path = manual.profile("compute-opencl", "open", "scale=40")[0]["path"]
        change(path, f"""
            CREATE TEMP TABLE places AS SELECT call, row_number() OVER (ORDER BY call) AS place,
                (SELECT max(start_ns) FROM calls) AS base FROM timings;
            UPDATE timings SET start_ns = base + place * {period_ms}000000,
                end_ns = base + place * {period_ms}000000 + 10000000
                FROM places WHERE places.call = timings.call;
            UPDATE info SET value = (SELECT value FROM info WHERE key = 'start_ns') + {60 * SECOND}
                WHERE key IN ('end_ns', 'exit_ns')""")
        return path

    assert judge(manual, record(11), record(20)) == (3, ["wall-time"])


def test_a_cold_cache_of_kernels_is_no_longer_run(manual):
    warm = manual.profile("compute-opencl", "open", "scale=20")[0]["path"]
    cold, late = (shutil.copy(warm, manual.directory / name) for name in ("cold", "late"))
    earlier = f"UPDATE info SET value = value - {100 * SECOND} WHERE key = 'start_ns';"
    change(late, earlier)
    change(cold, earlier + f"UPDATE programs SET build_ns = build_ns + {100 * SECOND}")
    assert [judge(manual, warm, other) for other in (cold, late)] == [(0, []), (3, ["wall-time"])]
