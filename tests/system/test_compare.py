"""Runs side by side, and the gate for CI."""
import math
import os
import statistics

import pytest

from rig import change
from runs import driver, wandering


def gate(rig, *words, limit=3):
    return rig.try_cli("compare", *words, "--fail-if-slower", limit).returncode


def sides(rig, *words):
    return rig.json("compare", *words)["sides"]


def nearest_rank(times, percent):
    return sorted(times)[math.ceil(len(times) * percent / 100) - 1]


def with_stutters(times, every):
    return [60 if i % every == every // 2 else ms for i, ms in enumerate(times)]


def test_the_figures_agree_with_an_independent_computation(gfxmon, runs):
    series = [with_stutters(wandering(seed, 2500, ms), 250) for seed, ms in ((1, 10), (2, 13))]
    first, second = sides(gfxmon, *map(runs.add, series))
    for side, times in zip((first, second), series):
        slowest = sorted(times, reverse=True)
        expected = {
            "frames": 2501, "avg_fps": 1000 / statistics.fmean(times), "max_ms": 60,
            "duration_s": sum(times) / 1000, "stutters": 10, "lost_events": 0, "launches": None,
            "low_1_percent_fps": 1000 / statistics.fmean(slowest[:25]),
            "low_0_1_percent_fps": 1000 / statistics.fmean(slowest[:3]),
            "p99_fps": 1000 / slowest[24],
            **{f"p{percent}_ms": nearest_rank(times, percent) for percent in (50, 95, 99)}}
        assert {key: side[key] for key in expected} == pytest.approx(expected, rel=1e-5)
        assert side["metrics"]["stutters"]["value"] == pytest.approx(10 * 60000 / sum(times))
    assert second["metrics"]["average"]["change_percent"] == pytest.approx(
        100 * (sum(series[1]) / sum(series[0]) - 1))


def test_between_several_runs_the_noise_is_that_of_students_t(gfxmon, runs):
    before, after = (10, 10.6, 9.7), (10.5, 11.5, 10.9)
    paths = [runs.add([ms] * 200) for ms in before + after]
    average = sides(gfxmon, *paths[:3], "vs", *paths[3:])[1]["metrics"]["average"]
    variance = statistics.fmean([0.0075 ** 2, *(statistics.variance(map(math.log, side))
                                                for side in (before, after))])
    assert average == pytest.approx({
        "value": statistics.fmean(after), "finding": "noise",
        "change_percent": 100 * (sum(after) / sum(before) - 1),
        "noise_percent": 100 * math.expm1(3.707 * math.sqrt(variance * 2 / 3))}, rel=1e-4)


def test_a_slowdown_of_5_percent_is_flagged_and_like_runs_are_not(gfxmon, runs):
    """Taken as independent, these frames would make most like pairs differ."""
    alarms = naive_alarms = 0
    for seed in range(0, 60, 3):
        a, b = (list(wandering(seed + i, step=0.02)) for i in range(2))
        first, like = runs.add(a), runs.add(b)
        alarms += sides(gfxmon, first, like)[1]["metrics"]["average"]["finding"] != "noise"
        naive_alarms += abs(statistics.fmean(a) - statistics.fmean(b)) > 2.576 * math.sqrt(
            (statistics.variance(a) + statistics.variance(b)) / len(a))
        assert gate(gfxmon, first, runs.add(wandering(seed + 2, ms=10.5, step=0.02))) == 3
    assert alarms <= 1 and naive_alarms >= 8


def test_frames_that_wander_for_long_raise_no_false_alarm(gfxmon, runs):
    paths = [runs.add(wandering(seed, step=0.02, memory=0.995)) for seed in range(40)]
    assert [gate(gfxmon, a, b, limit=0) for a, b in zip(paths[::2], paths[1::2])].count(3) <= 1


def test_a_few_runs_that_differ_a_little_show_a_slowdown(gfxmon, runs):
    def gate_of(before, after):
        return gate(gfxmon, *(runs.add([ms] * 200) for ms in before), "vs",
                    *(runs.add([ms] * 200) for ms in after))

    assert gate_of((10, 10.2, 9.8), (11.4,)) == gate_of((9.9, 10.1), (11.2, 11.5)) == 3
    assert gate_of((9.85, 10, 10.15), (10.35, 10.5, 10.65)) == 3
    assert gate_of((9.5, 10, 10.5), (9.9, 10.4, 10.9)) == 0


def test_a_benchmarks_scenes_and_a_chance_hitch_hide_no_slowdown_and_are_none(gfxmon, runs):
    def benchmark(seed, factor, hitch=False):
        times = [ms for i, scene in enumerate((5, 10, 20, 8, 3))
                 for ms in wandering(10 * seed + i, 700, scene * factor, step=0.01)]
        return runs.add([900 if hitch and i == 1000 else ms for i, ms in enumerate(times)])

    first = benchmark(0, 1)
    assert [gate(gfxmon, first, benchmark(1, factor, hitch), limit=0)
            for hitch in (False, True) for factor in (1, 1.05)] == [0, 3, 0, 3]


def test_a_side_that_may_well_be_slower_does_not_pass(gfxmon, runs):
    first = runs.add([10] * 1000)
    result = gfxmon.try_cli("compare", first, runs.add([10] * 500 + [30] * 500),
                            "--fail-if-slower", 3)
    assert result.returncode == 1 and "B takes 100% longer, but the runs are too" in result.stderr
    assert gate(gfxmon, first, runs.add(1500 if i % 300 == 150 else 10 for i in range(1000))) == 3


def test_a_run_that_is_still_recorded_does_not_pass(rig):
    rig.draw("glx", "open frames=200 wait").reach_wait()
    assert "still being recorded" in rig.try_cli(
        "compare", "last", "last", "--fail-if-slower", 3).stderr


def test_the_gate_fails_only_past_its_limit_and_never_for_a_gain(gfxmon, runs):
    fast, slow = runs.add([10] * 500), runs.add([11] * 500)
    assert [gate(gfxmon, fast, slow, limit=limit) for limit in (0, "9.5%", 10.5)] == [3, 3, 0]
    assert gate(gfxmon, slow, fast, limit=0) == 0 and gate(gfxmon, fast, fast, slow) == 3
    assert "B is slower than A: its average frame time is 10.0% longer" in gfxmon.cli(
        "compare", fast, slow)


def test_each_metric_sees_its_own_kind_of_slowdown(gfxmon, runs):
    smooth = runs.add([10] * 6000)
    uneven = runs.add([13.6 if i % 10 == 0 else 9.6 for i in range(6000)])
    jerky = runs.add(with_stutters([9.8] * 6000, 200))
    assert {(name, metric) for name, path in (("uneven", uneven), ("jerky", jerky))
            for metric in ("average", "p99", "stutters")
            if gate(gfxmon, smooth, path, "--metric", metric) == 3} == {
        ("uneven", "p99"), ("jerky", "stutters")}


def test_warmup_leaves_out_the_first_seconds(gfxmon, runs):
    cold, warm = runs.add([20] * 100 + [10] * 1000), runs.add([10] * 1200)
    assert sides(gfxmon, warm, cold)[1]["avg_fps"] < 92
    assert [side["avg_fps"] for side in sides(gfxmon, warm, cold, "--warmup", 2)] == [100, 100]
    assert sides(gfxmon, warm, cold, "--to", 2)[1]["avg_fps"] == 50
    gfxmon.refusal("EMPTY_PART", "compare", warm, cold, "--warmup", 13)


def test_too_few_frames_or_lost_events_never_pass(gfxmon, runs):
    good = runs.add([10] * 500)
    lossy = runs.add([10] * 500, "INSERT INTO gaps SELECT value, value + 1, 'lost', 7 FROM info "
                                 "WHERE key = 'start_ns'")
    for words, cause in (((good, runs.add([10] * 99)), "99 frame times"),
                         ((lossy, good), "lost 7 events"),
                         ((good, good, "--warmup", 4.5), "50 frame times"),
                         ((good, good, "--metric", "kernel-time"), "0 timed launches")):
        result = gfxmon.try_cli("compare", *words, "--fail-if-slower", 50)
        assert result.returncode == 1 and cause in result.stderr
        assert "[NOT_COMPARABLE]" in result.stderr


def test_it_says_what_differed(gfxmon, runs):
    old = runs.add([10] * 200, driver("Mesa 1"))
    new = runs.add([10] * 200, driver("Mesa 2") + "UPDATE builds SET build_id = 'c0ffee00' "
                   "WHERE role != 'driver'", machine__kernel="9.9", name="other")
    assert gfxmon.json("compare", old, old)["differences"] == []
    assert gfxmon.json("compare", old, new)["differences"] == ["driver", "build", "kernel"]
    rows = [line.split() for line in gfxmon.cli("compare", old, new).splitlines()]
    assert "Driver Mesa 1 Mesa 2".split() in rows and ["Kernel", os.uname().release, "9.9"] in rows


def test_a_driver_with_its_version_in_its_name_is_seen_to_change_beside_mesa(gfxmon, runs):
    old, new = (runs.add([10], "INSERT INTO builds VALUES "
                               f"('libnvidia-glcore.so.{version}', 'driver', NULL, '{version}')")
                for version in ("535.1", "550.2"))
    assert gfxmon.json("compare", old, new)["differences"] == ["driver"]


@pytest.mark.alone
def test_real_runs_are_compared_with_their_causes_and_hot_spots(manual):
    paths = [manual.profile("draw-egl", "open", *steps.split())[0]["path"]
             for steps in ("pace=1000 frames=120", "period=20000 plant=cpu stall=100 play=120")]
    fast, slow = sides(manual, *paths)
    assert gate(manual, *paths) == 3 and slow["stutters_by_cause"]["cpu"] >= 1
    assert "find_paths" in [spot["function"] for spot in slow["hotspots"] if spot["self_percent"]]
    assert fast["runs"][0]["setup"] == slow["runs"][0]["setup"]
    assert fast["runs"][0]["setup"]["driver"].startswith("Mesa ")


def test_compute_runs_are_judged_by_their_kernels(manual):
    paths = [manual.profile("compute-opencl", "open", "scale=40", "close")[0]["path"]
             for _ in range(2)]
    for path, ns in zip(paths, (1000, 1500)):
        change(path, f"UPDATE timings SET end_ns = start_ns + {ns}")
    comparison = manual.json("compare", *paths)
    kernel, = comparison["sides"][1]["kernels"]
    assert (comparison["metric"], kernel["name"], kernel["finding"]) == (
        "kernel-time", "scale", "worse")
    assert (kernel["launch_ms"], kernel["change_percent"]) == pytest.approx((0.0015, 50))
    assert gate(manual, *paths) == 3

    fewer = manual.profile("compute-opencl", "open", "scale=20", "close")[0]["path"]
    change(fewer, "UPDATE timings SET end_ns = start_ns + 2000")
    assert "fewer launches than A, and slower ones of scale" in manual.try_cli(
        "compare", paths[0], fewer, "--fail-if-slower", 3).stderr


@pytest.mark.parametrize("words", [
    "a", "a vs", "vs a b", "a vs vs b", "a b --metric fps", "a b --fail-if-slower 2,5",
    "a b --fail-if-slower -1", "a b --warmup x", "a " * 9, "a " * 300 + "vs b"])
def test_wrong_usage_exits_with_2(gfxmon, words):
    assert gfxmon.try_cli("compare", *words.split()).returncode == 2
