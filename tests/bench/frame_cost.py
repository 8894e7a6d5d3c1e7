"""What gfxmon adds to a present call, beside an empty uprobe, bpftrace and MangoHud.

A process calls the present function in bursts that have nothing to show, so that the driver returns
at once. Its bursts take turns: unprobed, and under each of the tools.
"""
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager

from figures import Figures
from meters import cpu_ns, gfxmon

from rig import BUILD, LIBRARIES, Rig, changed_code, until, vulkan_driver

ROUNDS = 15
CALLS = 20000
FRAMES = 1000
PRINT = r'printf("%llu\n", nsecs);'
FUNCTIONS = {"glx": ("libGLX.so.0", "glXSwapBuffers"), "egl": ("libEGL.so.1", "eglSwapBuffers")}


def burst(program):
    return float(program.step().lines.pop().split()[1])


@contextmanager
def empty_uprobe(rig, program, api):
    library, function = FUNCTIONS[api]
    probe = rig.start(BUILD / "tests/empty-uprobe", program.pid, rig.directory / library, function)
    probe.reach_wait()
    yield lambda: []
    probe.finish()


@contextmanager
def bpftrace(rig, program, api):
    library, function = FUNCTIONS[api]
    output = rig.directory / "swaps"
    tracer = rig.start("bpftrace", "-o", output, "-e",
                       f'uprobe:{rig.directory / library}:{function} {{ {PRINT} }}',
                       env={"BPFTRACE_PERF_RB_PAGES": "1024"}, stderr=subprocess.DEVNULL)
    until(lambda: changed_code(program.pid), "bpftrace")
    yield lambda: [tracer.pid]
    tracer.terminate()
    tracer.finish()
    assert sum(line.isdigit() for line in output.read_text().split("\n")) == 2 * CALLS


@contextmanager
def watched(rig, program, frames):
    rig.cli("auto", "on")
    until(lambda: changed_code(program.pid), "the probes")
    rig.cli("list")
    yield lambda: gfxmon(rig)
    rig.cli("auto", "off")
    until(lambda: not changed_code(program.pid), "the probes to go")
    counts = [(each["frames"], each["lost_events"]) for each in rig.reports(program.pid)]
    assert counts == ([(frames, 0)] if frames else []), "a lost frame is no speed"


def added(program, tool):
    """The nanoseconds per call: in the program, and in the tool's own processes."""
    bare = burst(program)
    with tool as processes:
        burst(program)
        time.sleep(1.2)
        own = -cpu_ns(*processes())
        cost = burst(program)
        time.sleep(1.2)
        own += cpu_ns(*processes())
    return cost - bare, own / CALLS


def mangohud(rig, api):
    """It needs real frames, and a process of its own."""
    times = []
    for prefix in ([], ["mangohud", "--dlsym"]):
        program = rig.start(*prefix, f"draw-{api}", "open=32x32", "frames=100", "wait",
                            f"frames={FRAMES}", "wait", env={"MANGOHUD_CONFIG": "no_display"},
                            stderr=subprocess.DEVNULL).reach_wait()
        with open(f"/proc/{program.pid}/maps") as maps:
            assert ("libMangoHud" in maps.read()) == bool(prefix)
        start = time.monotonic_ns()
        program.step()
        times.append((time.monotonic_ns() - start) / FRAMES)
        program.finish()
    return times[1] - times[0]


def start(rig, api, steps="", **options):
    return rig.draw(api, f"open frames=1 {steps} wait burst={CALLS} repeat", **options).reach_wait()


def gl_round(rig, api):
    # In a copy of the library, because bpftrace probes every process that has it.
    shutil.copy(LIBRARIES / FUNCTIONS[api][0], rig.directory)
    program = start(rig, api, env={"LD_LIBRARY_PATH": str(rig.directory)})
    costs = {"an empty uprobe": added(program, empty_uprobe(rig, program, api)),
             "gfxmon": added(program, watched(rig, program, 2 * CALLS)),
             "bpftrace": added(program, bpftrace(rig, program, api))}
    program.finish()
    return costs | {"MangoHud": (mangohud(rig, api), 0)}


def other_costs(rig):
    hollow = vulkan_driver(rig, rig.bin / "libvulkan_standin.so") | {"STANDIN": "hollow"}
    for name, api, steps, env, frames in (
            ("Vulkan, lavapipe's present of no swapchain", "vulkan", "hollow=0", {}, 0),
            ("Vulkan, a present that returns at once", "vulkan", "hollow=1", hollow, 2 * CALLS),
            ("a swap function that begins with endbr64", "builtin", "", {}, 2 * CALLS)):
        program = start(rig, api, steps, env=env)
        yield name, added(program, watched(rig, program, frames))[0]
        program.finish()


def main():
    figures = Figures(f"Added to each present call: median (quartiles) of {ROUNDS} rounds")
    gl, others = defaultdict(list), defaultdict(list)
    with Rig() as rig:
        rig.start_display()
        rig.start_bus()
        rig.start_daemon("[Detect]\nAuto=no\n")
        for _ in range(ROUNDS):
            for api in FUNCTIONS:
                gl[api].append(gl_round(rig, api))
            for name, cost in other_costs(rig):
                others[name].append(cost / gl["glx"][-1]["an empty uprobe"][0])

    for api, rounds in gl.items():
        for tool in rounds[0]:
            figures.add(f"{api}: {tool}, in the program", [each[tool][0] for each in rounds],
                        None, "ns", 0)
        for tool in ("gfxmon", "bpftrace"):
            figures.add(f"{api}: {tool}, in its own processes", [each[tool][1] for each in rounds],
                        None, "ns", 0)
        for tool, most in (("an empty uprobe", 1.3), ("bpftrace", 0.2), ("MangoHud", 1)):
            figures.add(f"{api}: gfxmon against {tool}",
                        [each["gfxmon"][0] / each[tool][0] for each in rounds], most, "times")
    for name, ratios in others.items():
        figures.add(f"{name}, against the empty uprobe", ratios, 3, "times")
    return figures.missed


if __name__ == "__main__":
    sys.exit(main())
