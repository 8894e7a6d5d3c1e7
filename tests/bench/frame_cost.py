"""What gfxmon adds to a present call, beside an empty uprobe, bpftrace and MangoHud.

Each tool has a process of its own, which calls the present function in bursts that have nothing to
show, so that the driver returns at once. All take turns on one CPU, with processes that have no
tool, and the bursts are short because a shared machine's speed drifts.
"""
import os
import shutil
import statistics
import subprocess
import time
from operator import truediv

from bench import burst_ns, run, start_empty_uprobe
from meters import cpu_ns, gfxmon

from rig import LIBRARIES, Rig, changed_code, until, vulkan_driver

ROUNDS = 9
TURNS = 41
CALLS = 3000
FRAMES = 50
PRINT = r'printf("%llu\n", nsecs);'
FUNCTIONS = {"glx": ("libGLX.so.0", "glXSwapBuffers"), "egl": ("libEGL.so.1", "eglSwapBuffers")}


def start(rig, api, steps="", prefix=(), env=None, watched=False):
    """Starts a program on the last CPU. Unless it is to be watched, it takes an ignored name."""
    words = f"open=32x32 frames=1 {steps or f'wait burst={CALLS}'} repeat".split()
    if not watched:
        words.insert(0, "name=other")
    program = rig.start(*prefix, f"draw-{api}", *words, env=env, stderr=subprocess.DEVNULL)
    os.sched_setaffinity(program.reach_wait().pid, [max(os.sched_getaffinity(0))])
    return program


def start_with_copy(rig, api, name):
    """Starts a program with a library of its own, as bpftrace probes every user of a file."""
    directory = rig.directory / f"{name}-{len(rig.processes)}"
    directory.mkdir()
    library = shutil.copy(LIBRARIES / FUNCTIONS[api][0], directory)
    return start(rig, api, env={"LD_LIBRARY_PATH": str(directory)}), library


def under_empty_uprobe(rig, api):
    program, library = start_with_copy(rig, api, "empty")
    start_empty_uprobe(rig, program, library, FUNCTIONS[api][1])
    return program


def under_bpftrace(rig, api):
    program, library = start_with_copy(rig, api, "bpftrace")
    tracer = rig.start("bpftrace", "-o", rig.directory / "swaps", "-e",
                       f"uprobe:{library}:{FUNCTIONS[api][1]} {{ {PRINT} }}",
                       env={"BPFTRACE_PERF_RB_PAGES": "256"}, stderr=subprocess.DEVNULL)
    until(lambda: changed_code(program.pid), "bpftrace")
    return program, tracer


def take_turns(programs):
    """The nanoseconds of a call in each turn, for each program."""
    turns = [[burst_ns(each) for each in programs] for _ in range(TURNS)]
    return list(zip(*turns))


def median_of(function, *series):
    return statistics.median(map(function, *series))


def assert_recorded(rig, program, frames):
    """The capture has all frames of the bursts, and may have the one from before them."""
    report = rig.report(program.finish())
    assert report["frames"] >= frames and not report["lost_events"], "a lost frame is no speed"


def mangohud_ns(rig, api):
    """Gives what MangoHud adds to a frame. It works only on real frames, not on empty calls."""
    pair = [start(rig, api, f"frames=50 wait frames={FRAMES}", prefix,
                  {"MANGOHUD_CONFIG": "no_display"}) for prefix in ((), ("mangohud", "--dlsym"))]
    with open(f"/proc/{pair[1].pid}/maps") as maps:
        assert "libMangoHud" in maps.read()

    def frame_ns(program):
        start_ns = time.monotonic_ns()
        program.step()
        return (time.monotonic_ns() - start_ns) / FRAMES

    return statistics.median(frame_ns(pair[1]) - frame_ns(pair[0]) for _ in range(TURNS))


def gl_round(rig, api):
    traced, tracer = under_bpftrace(rig, api)
    programs = [start(rig, api), under_empty_uprobe(rig, api), start(rig, api, watched=True),
                traced]
    rig.cli("list")
    assert [bool(changed_code(each.pid)) for each in programs] == [False, True, True, True]
    tools = gfxmon(rig), [tracer.pid]
    before = [cpu_ns(*pids) for pids in tools]
    bare, floor, ours, theirs = take_turns(programs)
    rig.cli("list")
    own = [(cpu_ns(*pids) - old) / (TURNS * CALLS) for pids, old in zip(tools, before)]
    assert_recorded(rig, programs[2], TURNS * CALLS)

    floor, ours, theirs = ([a - b for a, b in zip(each, bare)] for each in (floor, ours, theirs))
    mangohud = mangohud_ns(rig, api)
    return {("an empty uprobe", None, "ns", 0): statistics.median(floor),
            ("gfxmon", None, "ns", 0): statistics.median(ours),
            ("  and in its own processes", None, "ns", 0): own[0],
            ("bpftrace", None, "ns", 0): statistics.median(theirs),
            ("  and in its own process", None, "ns", 0): own[1],
            ("MangoHud", None, "ns", 0): mangohud,
            ("gfxmon against the uprobe", 1.3, "times"): median_of(truediv, ours, floor),
            ("gfxmon against bpftrace", 0.2, "times"): median_of(truediv, ours, theirs),
            ("gfxmon less MangoHud", 0, "ns", 0): statistics.median(ours) - mangohud}


def other_round(rig, api, steps, env, frames):
    steps += f" wait burst={CALLS}"
    programs = [start(rig, "glx"), under_empty_uprobe(rig, "glx"), start(rig, api, steps, env=env),
                start(rig, api, steps, env=env, watched=True)]
    rig.cli("list")
    assert [bool(changed_code(each.pid)) for each in programs] == [False, True, False, True]
    ratio = median_of(lambda a, b, c, d: (d - c) / (b - a), *take_turns(programs))
    if frames:
        assert_recorded(rig, programs[3], frames)
    return {("against the empty uprobe", 3, "times"): ratio}


def measure(figures, machine, title, one_round):
    rounds = []
    for _ in range(ROUNDS):
        with Rig(machine) as rig:
            rig.state = machine.state
            rig.start_bus()
            rig.start_daemon("[Detect]\nIgnore=other\n")
            rounds.append(one_round(rig))
    for key in rounds[0]:
        figures.add(f"{title}: {key[0]}", [each[key] for each in rounds], *key[1:])


def main(figures, machine):
    for api in FUNCTIONS:
        measure(figures, machine, api, lambda rig: gl_round(rig, api))

    hollow = vulkan_driver(machine, machine.bin / "libvulkan_standin.so")
    for title, *plan in (
            ("lavapipe, no swapchain", "vulkan", "hollow=0", {}, 0),
            ("a Vulkan driver with endbr64", "vulkan", "hollow=1",
             hollow | {"STANDIN": "hollow"}, TURNS * CALLS),
            ("a GLX with endbr64", "builtin", "", {}, TURNS * CALLS)):
        measure(figures, machine, title, lambda rig: other_round(rig, *plan))


if __name__ == "__main__":
    run(main, "Added to each present call", ROUNDS, config=None)
