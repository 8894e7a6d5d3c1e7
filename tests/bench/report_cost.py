"""What a report on a long capture costs, and how well compare tells real runs apart."""
import os
import statistics
import subprocess
import time

from bench import run

from rig import change
from runs import capture_of_many_frames

ROUNDS = 5
PAIRS = 20
WORK_US = 4000

# glxgears never ends by itself.
OTHERS_PROGRAMS = {
    "vkcube": "vkcube --c 6000 --width 160 --height 120",
    "glxgears": "timeout 2.5 glxgears -geometry 160x120",
    "glmark2": "glmark2 -s 160x120 -b build:duration=1.2 -b texture:duration=1.2",
    "clpeak": "clpeak --kernel-latency"}


def cost(rig, *words):
    """Gives the seconds that a command takes, and its peak memory in MB."""
    start = time.monotonic()
    process = subprocess.Popen(["gfxmon", *words], env=rig.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6


def measure_reports(figures, rig):
    million, ten = (capture_of_many_frames(rig, count) for count in (10 ** 6, 10 ** 7))
    for capture in million, ten:
        change(capture, "REPLACE INTO info VALUES ('exact_cpu_times', 1);"
                        "UPDATE frames SET cpu_us = 1000 + rowid % 1999, runnable_us = rowid % 293")
    for name, options in (("report", []), ("HTML report", ["--html", rig.directory / "page"])):
        # Ten short runs meet as much of a machine's unrest as one long one.
        short, ratios = [], []
        for _ in range(ROUNDS):
            short += [cost(rig, "report", million, *options) for _ in range(10)]
            ratios.append(cost(rig, "report", ten, *options)[0]
                          / statistics.fmean(seconds for seconds, _ in short[-10:]))
        figures.add(f"{name} on a million frames", [seconds for seconds, _ in short], 1, "s")
        figures.add("  its memory", [peak for _, peak in short], 100, "MB", 0)
        figures.add("  ten million against that", ratios, 12, "times")


def record(rig, work_us):
    return rig.profile("draw-egl", "open", "period=0", f"work={work_us}", "play=500")[0]["id"]


def measure_gate(figures, rig):
    def fails(*runs):
        return rig.try_cli("compare", *runs, "--fail-if-slower", 0).returncode == 3

    alarms = missed = 0
    for _ in range(PAIRS):
        first, like, slower = (record(rig, us) for us in (WORK_US, WORK_US, WORK_US * 105 // 100))
        alarms += fails(first, like) or fails(like, first)
        missed += not fails(first, slower)
    figures.add(f"compare: of {PAIRS} pairs of like runs, told apart", [alarms], 1, "pairs", 0)
    figures.add(f"compare: of {PAIRS} runs with 5% more work, passed", [missed], 1, "runs", 0)


def measure_like_runs(figures, rig):
    """Each run is the baseline of the next."""
    paths = [rig.directory / f"like-{i}.gfxmon" for i in range(PAIRS + 1)]
    for name, command in OTHERS_PROGRAMS.items():
        for path in paths:
            rig.try_cli("run", "-o", path, "--", *command.split())
        failed = sum(rig.try_cli("compare", *pair, "--fail-if-slower", 5).returncode != 0
                     for pair in zip(paths, paths[1:]))
        figures.add(f"gate: of {PAIRS} pairs of like runs of {name}, failed", [failed], 1, "pairs",
                    0)


def main(figures, rig):
    measure_reports(figures, rig)
    measure_gate(figures, rig)
    measure_like_runs(figures, rig)


if __name__ == "__main__":
    run(main, "Reports and comparisons")
