"""What the gate catches besides slower frames: runs that go wrong, or cost far more."""
import pytest

from paces import drifting, steady
from runs import SAMPLED, cpu_load, judge, wandering

SECOND = 10 ** 9
STEADY = [10] * 300


def lingering(seconds):
    return f"UPDATE info SET value = (SELECT max(time_ns) FROM frames) + {int(seconds * SECOND)} " \
           "WHERE key IN ('end_ns', 'exit_ns');"


def second_window(first_frame):
    return "INSERT INTO surfaces VALUES (2, 'glx', NULL);" \
           f"UPDATE frames SET surface = 2 WHERE rowid > {first_frame};"


def with_hitches(times, count, ms):
    every = len(times) // count
    return [ms if i % every == every // 2 else usual for i, usual in enumerate(times)]


def test_an_ending_is_judged_against_the_baselines(gfxmon, runs):
    good, crashed, odd = (runs.add(STEADY, **info)
                          for info in ({}, {"exit_signal": 11}, {"exit_status": 7}))
    assert judge(gfxmon, odd, odd) == judge(gfxmon, odd, good) == (0, [])
    assert judge(gfxmon, good, good, "vs", good, crashed, "--metric", "p99") == (3, ["crash"])
    assert judge(gfxmon, crashed, crashed) == (1, ["crash"])
    assert judge(gfxmon, crashed, crashed, "--metric", "average") == (0, ["crash"])

    slow, like, hung = (runs.add([10] * 3000, lingering(seconds)) for seconds in (4, 5, 9))
    assert [judge(gfxmon, slow, other) for other in (like, hung)] == [(0, []), (3, ["hang"])]
    assert "B hung: it went on for 9.0 s after its last frame, and A for 4.0 s." in gfxmon.cli(
        "compare", slow, hung)
    assert judge(gfxmon, slow, hung, "--to", 20) == (0, [])


def test_a_recording_that_broke_off_cannot_be_judged(gfxmon, runs):
    good = runs.add(STEADY)
    for broken in (*(runs.add(STEADY, end_code=code)
                     for code in ("DAEMON_STOPPED", "DAEMON_LOST", "CAPTURE_UNWRITABLE",
                                  "DISK_LIMIT")),
                   runs.add(STEADY, "DELETE FROM info WHERE key IN ('end_ns', 'end_code')")):
        assert judge(gfxmon, good, broken) == (1, ["cut-short"])
        assert judge(gfxmon, broken, good, "--metric", "p99") == (1, [])
    assert judge(gfxmon, good, runs.add(STEADY, end_code="TIME_UP")) == (0, [])


@pytest.mark.parametrize("frames, before, after", [
    (300, None, (4, 60)), (6000, None, (12, 30)), (30000, None, (1, 1200)),
    (6000, (5, 60), (30, 60))])
def test_hitches_that_leave_the_average_alone_fail(gfxmon, runs, frames, before, after):
    first, second = (runs.add(with_hitches([10] * frames, *hitches) if hitches else [10] * frames)
                     for hitches in (before, after))
    assert judge(gfxmon, first, second, limit=10) == (3, ["hitches"])
    assert judge(gfxmon, first, second, "--metric", "average", limit=10) == (0, ["hitches"])
    assert judge(gfxmon, second, second) == judge(gfxmon, second, first) == (0, [])


def test_hitches_in_which_the_program_waited_for_a_cpu_are_not_its_own(gfxmon, runs):
    crowded = runs.add(with_hitches(STEADY, 4, 60), """
        UPDATE frames SET cpu_us = 100, runnable_us = max(time_ns - 10000000 - (
            SELECT time_ns FROM frames AS before WHERE before.rowid = frames.rowid - 1), 0) / 1000
    """)
    assert judge(gfxmon, runs.add(STEADY), crowded, limit=10) == (0, [])


def test_the_same_freeze_passes_whether_or_not_the_baseline_waited_for_a_cpu_in_it(gfxmon, runs):
    times = [10] * 150 + [1200] + [10] * 150
    crowded = runs.add(times, "UPDATE frames SET cpu_us = 300000, runnable_us = 900000 "
                              "WHERE rowid = 152")
    assert judge(gfxmon, crowded, runs.add(times)) == (0, [])


def test_it_does_not_matter_whether_a_scene_just_makes_a_dip(gfxmon, runs):
    scenes = sum((drifting(fps, 0.1, 5) for fps in (90, 96, 100, 104, 110, 93)), [])
    paths = [runs.add(scenes + drifting(fps, 0.1, 8) + scenes) for fps in range(77, 68, -1)]
    assert [len(gfxmon.json("report", path)["dips"]) for path in (paths[0], paths[-1])] == [0, 1]
    assert [judge(gfxmon, *pair) for pair in zip(paths, paths[1:])] == [(0, [])] * 8


def test_stutters_that_grow_into_a_dip_still_count(gfxmon, runs):
    smooth, burst, dip, long_dip = paths = [
        runs.add(steady(60, 60) + [60] * frames + steady(60, 60)) for frames in (0, 20, 45, 90)]
    assert gfxmon.json("report", dip)["stutters"] == []
    sides = gfxmon.json("compare", *paths)["sides"]
    assert [side["stutters"] for side in sides[:3]] == [0, 20, 45]
    assert [side["lost_ms"] + side["dips_lost_ms"] for side in sides] == pytest.approx(
        [frames * (60 - 1000 / 60) for frames in (0, 20, 45, 90)], abs=1)
    assert judge(gfxmon, dip, burst, "--metric", "stutters") == (0, [])
    for worse in dip, long_dip:
        assert judge(gfxmon, smooth, worse, limit=10) == (3, ["hitches"])
        assert judge(gfxmon, worse, worse) == (0, [])


def test_a_freeze_that_was_folded_counts(gfxmon, runs):
    def folded(*rows):
        return runs.add([10] * 3000, "".join(
            "INSERT INTO minutes (kind, subject, scope, minute, count, measured, total, most) "
            f"VALUES ('{kind}', 1, '', 0, {count}, {count}, {total_s}e9, {most_s}e9);"
            for kind, count, total_s, most_s in rows)
            + "INSERT INTO info SELECT 'detail_ns', value + 1 FROM info WHERE key = 'start_ns'")

    smooth = folded(("frames", 6000, 60, 0.01))
    frozen = folded(("frames", 6000, 61.5, 1.5), ("freezes", 1, 1.5, 1.5))
    assert judge(gfxmon, smooth, frozen) == (3, ["hitches"])
    assert judge(gfxmon, frozen, frozen) == (0, [])


def test_a_freeze_between_two_windows_or_at_the_start_of_a_later_one_fails(gfxmon, runs):
    first, between, starting = (runs.add([10] * 600 + middle + STEADY, second_window(601))
                                for middle in ([10], [3000], [10, 10, 10, 2500]))
    assert judge(gfxmon, first, between) == (3, ["hitches"])
    status, kinds = judge(gfxmon, first, starting)
    assert status == 3 and "wall-time" in kinds
    assert judge(gfxmon, between, between) == judge(gfxmon, starting, starting) == (0, [])


@pytest.mark.parametrize("frames", [60, 120])
def test_a_window_that_hangs_beside_one_that_draws_fails(gfxmon, runs, frames):
    whole, hung = (runs.add([10] * 450, "INSERT INTO surfaces VALUES (2, 'glx', NULL);"
                            "INSERT INTO frames (surface, time_ns, tid) SELECT 2, time_ns + 1, 2 "
                            f"FROM frames WHERE rowid <= {count}") for count in (450, frames))
    assert judge(gfxmon, whole, hung) == (3, ["hang"])
    assert judge(gfxmon, hung, hung) == (0, [])


def test_more_cpu_fails_only_where_the_frames_are_no_faster(gfxmon, runs):
    first = runs.add([10] * 500, cpu_load(0.15))
    assert [judge(gfxmon, first, runs.add([ms] * 500, cpu_load(cores)))
            for ms, cores in ((10, 0.75), (10, 0.2), (8, 0.9))] == [(3, ["cpu"]), (0, []), (0, [])]

    light, heavy = (runs.add([5] * 150, f"UPDATE frames SET cpu_us = {us}") for us in (800, 4000))
    assert judge(gfxmon, light, heavy) == (3, ["cpu"])
    assert judge(gfxmon, light, heavy, limit=500) == (0, ["cpu"])

    crowded = runs.add([5] * 150, "UPDATE frames SET cpu_us = 1500, runnable_us = 2500")
    assert judge(gfxmon, crowded, heavy) == (0, [])


@pytest.mark.parametrize("splash_frames", [600, 1500, 5000])
def test_a_game_behind_a_splash_window_is_judged(gfxmon, runs, splash_frames):
    fast, like, slow = (runs.add([2] * splash_frames + [ms] * 200, second_window(splash_frames))
                        for ms in (10, 10.1, 18))
    assert judge(gfxmon, fast, like) == (0, [])
    assert judge(gfxmon, fast, slow) == (3, [] if splash_frames == 600 else ["window"])
    assert judge(gfxmon, slow, fast) == (0, [])


def test_a_longer_run_fails_unless_someone_chose_its_length(gfxmon, runs):
    late_start = "UPDATE info SET value = value - 7000000000 WHERE key = 'start_ns'"
    first, longer = runs.add(STEADY), runs.add(STEADY * 3)
    assert judge(gfxmon, first, longer) == (3, ["wall-time"])
    assert judge(gfxmon, first, runs.add(STEADY, late_start)) == (3, ["wall-time"])
    for info in ({"via": "attach"}, {"end_code": "TIME_UP"}, {"exit_signal": 2}):
        assert judge(gfxmon, runs.add(STEADY, **info), longer) == (0, [])


def test_a_start_up_may_differ_a_little_and_not_by_seconds(gfxmon, runs):
    first, like, slow = (runs.add([ms, ms] + [10] * 1000) for ms in (100, 400, 2000))
    assert [judge(gfxmon, first, other) for other in (like, slow)] == [(0, []), (3, ["wall-time"])]


def test_several_metrics_add_up(gfxmon, runs):
    smooth = runs.add([10] * 6000)
    uneven = runs.add([13.6 if i % 10 == 0 else 9.6 for i in range(6000)])
    for first, second in (("p99", "average"), ("average", "p99"), ("kernel-time", "p99")):
        assert judge(gfxmon, smooth, uneven, "--metric", first, "--metric", second)[0] == 3
    assert judge(gfxmon, smooth, uneven, "--metric", "average", "--metric", "stutters")[0] == 0
    assert judge(gfxmon, smooth, smooth, "--metric", "kernel-time", "--metric", "p99")[0] == 1

    text = gfxmon.cli("compare", smooth, uneven, "--metric", "p99", "--metric", "average")
    assert "its average frame time differs" in text and "its p99 frame time is 36.0%" in text


def test_a_sampled_log_is_flagged_and_gets_no_verdict(gfxmon, runs):
    whole, sampled = runs.add(STEADY), runs.add([50] * 300, SAMPLED)
    for pair, letter in (((whole, sampled), "B"), ((sampled, whole), "A")):
        for text in (gfxmon.cli("compare", *pair, *options)
                     for options in ([], ["--json"], ["--html", "-"])):
            assert f"{letter} is a sampled log" in text and "beyond the noise" not in text
    side = gfxmon.json("compare", whole, sampled)["sides"][1]
    assert (side["metrics"]["average"]["finding"], side["runs"][0]["sampled"]) == ("unknown", True)
    assert judge(gfxmon, whole, sampled) == (1, ["sampled"])


def test_like_runs_with_chance_hitches_and_uneven_endings_pass(gfxmon, runs):
    def like_run(seed):
        times = [ms * 4 if (i * 7919 + seed * 104729) % 601 < 1 + seed % 2 else ms
                 for i, ms in enumerate(wandering(seed, 1500 + 50 * (seed % 5), step=0.02))]
        return runs.add(times, lingering(seed % 4 * 0.25) + cpu_load(0.2 + seed % 3 * 0.05))

    paths = [like_run(seed) for seed in range(21)]
    assert sum(judge(gfxmon, *pair)[0] != 0 for pair in zip(paths, paths[1:])) <= 1
