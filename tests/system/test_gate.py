"""What the gate catches besides slower frames: runs that go wrong, or cost far more."""
import json
import shutil
import signal

import pytest

from rig import PATIENCE, change, until
from runs import SAMPLED, cpu_load, wandering

SECOND = 10 ** 9
STEADY = [10] * 300


def judge(rig, *words, limit=5):
    """The exit status, and the kinds of remark on the last side."""
    result = rig.try_cli("compare", "--json", *words, "--fail-if-slower", limit)
    return result.returncode, [each["kind"]
                               for each in json.loads(result.stdout)["sides"][-1]["remarks"]]


def lingering(seconds):
    return f"UPDATE info SET value = (SELECT max(time_ns) FROM frames) + {int(seconds * SECOND)} " \
           "WHERE key IN ('end_ns', 'exit_ns');"


def second_window(first_frame):
    return "INSERT INTO surfaces VALUES (2, 'glx', NULL);" \
           f"UPDATE frames SET surface = 2 WHERE rowid > {first_frame};"


def with_hitches(times, count, ms):
    every = len(times) // count
    return [ms if i % every == every // 2 else usual for i, usual in enumerate(times)]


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


def test_an_ending_is_judged_against_the_baselines(manual, runs):
    good, crashed, odd = (runs.add(STEADY, **info)
                          for info in ({}, {"exit_signal": 11}, {"exit_status": 7}))
    assert judge(manual, odd, odd) == judge(manual, odd, good) == (0, [])
    assert judge(manual, good, good, "vs", good, crashed, "--metric", "p99") == (3, ["crash"])
    assert judge(manual, crashed, crashed) == (1, ["crash"])
    assert judge(manual, crashed, crashed, "--metric", "average") == (0, ["crash"])

    slow, like, hung = (runs.add([10] * 3000, lingering(seconds)) for seconds in (4, 5, 9))
    assert [judge(manual, slow, other) for other in (like, hung)] == [(0, []), (3, ["hang"])]
    assert "B hung: it went on for 9.0 s after its last frame, and A for 4.0 s." in manual.cli(
        "compare", slow, hung)
    assert judge(manual, slow, hung, "--to", 20) == (0, [])


def test_a_recording_that_broke_off_cannot_be_judged(manual, runs):
    good = runs.add(STEADY)
    for broken in (*(runs.add(STEADY, end_code=code)
                     for code in ("DAEMON_STOPPED", "DAEMON_LOST", "CAPTURE_UNWRITABLE",
                                  "DISK_LIMIT")),
                   runs.add(STEADY, "DELETE FROM info WHERE key IN ('end_ns', 'end_code')")):
        assert judge(manual, good, broken) == (1, ["cut-short"])
        assert judge(manual, broken, good, "--metric", "p99") == (1, [])
    assert judge(manual, good, runs.add(STEADY, end_code="TIME_UP")) == (0, [])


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


@pytest.mark.parametrize("frames, before, after", [
    (300, None, (4, 60)), (6000, None, (12, 30)), (30000, None, (1, 1200)),
    (6000, (5, 60), (30, 60))])
def test_hitches_that_leave_the_average_alone_fail(manual, runs, frames, before, after):
    first, second = (runs.add(with_hitches([10] * frames, *hitches) if hitches else [10] * frames)
                     for hitches in (before, after))
    assert judge(manual, first, second, limit=10) == (3, ["hitches"])
    assert judge(manual, first, second, "--metric", "average", limit=10) == (0, ["hitches"])
    assert judge(manual, second, second) == judge(manual, second, first) == (0, [])


def test_hitches_in_which_the_program_waited_for_a_cpu_are_not_its_own(manual, runs):
    crowded = runs.add(with_hitches(STEADY, 4, 60), """
        UPDATE frames SET cpu_us = 100, runnable_us = max(time_ns - 10000000 - (
            SELECT time_ns FROM frames AS before WHERE before.rowid = frames.rowid - 1), 0) / 1000
    """)
    assert judge(manual, runs.add(STEADY), crowded, limit=10) == (0, [])


def test_the_same_freeze_passes_whether_or_not_the_baseline_waited_for_a_cpu_in_it(manual, runs):
    times = [10] * 150 + [1200] + [10] * 150
    crowded = runs.add(times, "UPDATE frames SET cpu_us = 300000, runnable_us = 900000 "
                              "WHERE rowid = 152")
    assert judge(manual, crowded, runs.add(times)) == (0, [])


def test_a_freeze_that_was_folded_counts(manual, runs):
    def folded(*rows):
        return runs.add([10] * 3000, "".join(
            "INSERT INTO minutes (kind, subject, scope, minute, count, measured, total, most) "
            f"VALUES ('{kind}', 1, '', 0, {count}, {count}, {total_s}e9, {most_s}e9);"
            for kind, count, total_s, most_s in rows)
            + "INSERT INTO info SELECT 'detail_ns', value + 1 FROM info WHERE key = 'start_ns'")

    smooth = folded(("frames", 6000, 60, 0.01))
    frozen = folded(("frames", 6000, 61.5, 1.5), ("freezes", 1, 1.5, 1.5))
    assert judge(manual, smooth, frozen) == (3, ["hitches"])
    assert judge(manual, frozen, frozen) == (0, [])


def test_a_freeze_between_two_windows_or_at_the_start_of_a_later_one_fails(manual, runs):
    first, between, starting = (runs.add([10] * 600 + middle + STEADY, second_window(601))
                                for middle in ([10], [3000], [10, 10, 10, 2500]))
    assert judge(manual, first, between) == (3, ["hitches"])
    status, kinds = judge(manual, first, starting)
    assert status == 3 and "wall-time" in kinds
    assert judge(manual, between, between) == judge(manual, starting, starting) == (0, [])


@pytest.mark.parametrize("frames", [60, 120])
def test_a_window_that_hangs_beside_one_that_draws_fails(manual, runs, frames):
    whole, hung = (runs.add([10] * 450, "INSERT INTO surfaces VALUES (2, 'glx', NULL);"
                            "INSERT INTO frames (surface, time_ns, tid) SELECT 2, time_ns + 1, 2 "
                            f"FROM frames WHERE rowid <= {count}") for count in (450, frames))
    assert judge(manual, whole, hung) == (3, ["hang"])
    assert judge(manual, hung, hung) == (0, [])


def test_more_cpu_fails_only_where_the_frames_are_no_faster(manual, runs):
    first = runs.add([10] * 500, cpu_load(0.15))
    assert [judge(manual, first, runs.add([ms] * 500, cpu_load(cores)))
            for ms, cores in ((10, 0.75), (10, 0.2), (8, 0.9))] == [(3, ["cpu"]), (0, []), (0, [])]

    light, heavy = (runs.add([5] * 150, f"UPDATE frames SET cpu_us = {us}") for us in (800, 4000))
    assert judge(manual, light, heavy) == (3, ["cpu"])
    assert judge(manual, light, heavy, limit=500) == (0, ["cpu"])

    crowded = runs.add([5] * 150, "UPDATE frames SET cpu_us = 1500, runnable_us = 2500")
    assert judge(manual, crowded, heavy) == (0, [])


def test_real_work_under_a_frame_cap_fails(manual):
    paths = [manual.profile("draw-egl", "open", "period=12000", f"work={us}", "play=120")[0]["path"]
             for us in (300, 9000)]
    assert judge(manual, *paths)[0] == 3


@pytest.mark.parametrize("splash_frames", [600, 1500, 5000])
def test_a_game_behind_a_splash_window_is_judged(manual, runs, splash_frames):
    fast, like, slow = (runs.add([2] * splash_frames + [ms] * 200, second_window(splash_frames))
                        for ms in (10, 10.1, 18))
    assert judge(manual, fast, like) == (0, [])
    assert judge(manual, fast, slow) == (3, [] if splash_frames == 600 else ["window"])
    assert judge(manual, slow, fast) == (0, [])


def test_a_longer_run_fails_unless_someone_chose_its_length(manual, runs):
    late_start = "UPDATE info SET value = value - 7000000000 WHERE key = 'start_ns'"
    first, longer = runs.add(STEADY), runs.add(STEADY * 3)
    assert judge(manual, first, longer) == (3, ["wall-time"])
    assert judge(manual, first, runs.add(STEADY, late_start)) == (3, ["wall-time"])
    for info in ({"via": "attach"}, {"end_code": "TIME_UP"}, {"exit_signal": 2}):
        assert judge(manual, runs.add(STEADY, **info), longer) == (0, [])


def test_a_start_up_may_differ_a_little_and_not_by_seconds(manual, runs):
    first, like, slow = (runs.add([ms, ms] + [10] * 1000) for ms in (100, 400, 2000))
    assert [judge(manual, first, other) for other in (like, slow)] == [(0, []), (3, ["wall-time"])]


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


def test_several_metrics_add_up(manual, runs):
    smooth = runs.add([10] * 6000)
    uneven = runs.add([13.6 if i % 10 == 0 else 9.6 for i in range(6000)])
    for first, second in (("p99", "average"), ("average", "p99"), ("kernel-time", "p99")):
        assert judge(manual, smooth, uneven, "--metric", first, "--metric", second)[0] == 3
    assert judge(manual, smooth, uneven, "--metric", "average", "--metric", "stutters")[0] == 0
    assert judge(manual, smooth, smooth, "--metric", "kernel-time", "--metric", "p99")[0] == 1

    text = manual.cli("compare", smooth, uneven, "--metric", "p99", "--metric", "average")
    assert "its average frame time differs" in text and "its p99 frame time is 36.0%" in text


def test_a_sampled_log_is_flagged_and_gets_no_verdict(manual, runs):
    whole, sampled = runs.add(STEADY), runs.add([50] * 300, SAMPLED)
    for pair, letter in (((whole, sampled), "B"), ((sampled, whole), "A")):
        for text in (manual.cli("compare", *pair, *options)
                     for options in ([], ["--json"], ["--html", "-"])):
            assert f"{letter} is a sampled log" in text and "beyond the noise" not in text
    side = manual.json("compare", whole, sampled)["sides"][1]
    assert (side["metrics"]["average"]["finding"], side["runs"][0]["sampled"]) == ("unknown", True)
    assert judge(manual, whole, sampled) == (1, ["sampled"])


def test_like_runs_with_chance_hitches_and_uneven_endings_pass(manual, runs):
    def like_run(seed):
        times = [ms * 4 if (i * 7919 + seed * 104729) % 601 < 1 + seed % 2 else ms
                 for i, ms in enumerate(wandering(seed, 1500 + 50 * (seed % 5), step=0.02))]
        return runs.add(times, lingering(seed % 4 * 0.25) + cpu_load(0.2 + seed % 3 * 0.05))

    paths = [like_run(seed) for seed in range(21)]
    assert sum(judge(manual, *pair)[0] != 0 for pair in zip(paths, paths[1:])) <= 1
