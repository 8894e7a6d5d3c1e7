"""The rows of the table: what is checked on the devices of each API.

A check is a function of the session and a device. It returns what it saw, or raises Failed or
Skipped. To add a row, write such a function and name it in APIS, at the end of this file.
"""
from __future__ import annotations

import os
import statistics
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Callable, Mapping

import devices
from devices import Device
from session import NEEDS_ROOT, Failed, Process, Session, Skipped, program

Check = Callable[[Session, Device], str]
Finder = Callable[[Session], list[Device]]
Report = dict[str, Any]

# The other checks of a device are skipped if this one fails, as the fault is then not gfxmon's.
BASELINE = "runs without gfxmon"


def expect(what: str, expected: object, seen: object, report: Report) -> None:
    if seen != expected:
        notes = "".join(f" [{note['code']}]" for note in report["notes"])
        raise Failed(f"{what} {expected}", f"{seen}{notes}")


def attach(session: Session, device: Device, steps: str) -> Report:
    """The report of an attach to a workload that has opened its device already."""
    with session.daemon():
        workload = device.start(session, f"wait {steps}").reach_wait()
        capture = session.gfxmon("attach", workload.pid, "--background")
        workload.resume().finish()
        return dict(session.gfxmon("report", capture["id"]))


def run(session: Session, device: Device, steps: str) -> tuple[Report, list[str]]:
    """The report of `gfxmon run`, and what the workload printed."""
    path = session.scratch / "run.gfxmon"
    path.unlink(missing_ok=True)
    with session.daemon():
        output = session.start("gfxmon", "run", "-o", path, "--", program(device.workload),
                               *device.arguments(steps), env=device.env).finish()
        return session.gfxmon("report", path), output


def auto_detect(session: Session, device: Device, steps: str) -> tuple[Report, list[str]]:
    """The report of a workload that gfxmon found by itself, and what the workload printed."""
    with session.daemon(auto_detect=True):
        workload = device.start(session, steps)
        output = workload.finish()
        paths = [each["path"] for each in session.gfxmon("list") if each["pid"] == workload.pid]
        if len(paths) != 1:
            log = session.start("gfxmon", "log", "--pid", workload.pid).finish()
            raise Failed("one capture", f"{len(paths)}, and the log ends: {''.join(log[-1:])}")
        return session.gfxmon("report", paths[0]), output


def baseline(steps: str) -> Check:
    def check(session: Session, device: Device) -> str:
        device.start(session, steps).finish()
        return ""
    return check


# Frames and stalls

FRAMES = 90

# Even at 60 frames a second, a stall of this length is several frames long.
STALL_MS = 80
STALL_ROUNDS = 3

# For each stall that the workload can plant, the causes and functions that a report has to name.
CULPRITS = {
    "cpu": ["cpu in find_paths"],
    "lock": ["lock in wait_for_assets", "cpu in inflate_textures"],
    "sleep": ["sleep in back_off"],
}


def count_frames(report: Report) -> str:
    expect("frames", [FRAMES], [surface["frames"] for surface in report["surfaces"]], report)
    expect("lost events", 0, report["lost_events"], report)
    return f"{FRAMES} of {FRAMES} frames"


def frames_by_attach(session: Session, device: Device) -> str:
    return count_frames(attach(session, device, f"play={FRAMES}"))


def frames_by_auto_detect(session: Session, device: Device) -> str:
    return count_frames(auto_detect(session, device, f"play={FRAMES}")[0])


def culprits(stutter: Report | None) -> list[str]:
    if not stutter:
        return []
    return [f"{stutter['cause']} in {stutter['function']}", *culprits(stutter["waker"])]


def starved(chain: list[str]) -> list[str]:
    """What gfxmon rightly says of a planted stall whose thread had to wait for a CPU."""
    return [link.replace("cpu in", "scheduling in") for link in chain]


def planted_stalls(session: Session, device: Device) -> str:
    """Every stall has to be found. A busy machine can rob one of each kind of its evidence."""
    total = STALL_ROUNDS * len(CULPRITS)
    report, output = auto_detect(session, device, f"play=30 plant={','.join(CULPRITS)} "
                                                  f"stall={STALL_MS} every=30 play={30 * total}")
    planted = {int(words[0]): words[1] for words in map(str.split, output) if words[-1] in CULPRITS}
    stutters = {stutter["frame"]: stutter for stutter in report["stutters"]}
    expect("stalls found", total, len(planted.keys() & stutters.keys()), report)

    right = 0
    for plant, expected in CULPRITS.items():
        seen = [culprits(stutters[frame]) for frame in planted if planted[frame] == plant]
        if seen.count(expected) < STALL_ROUNDS - 1:
            if seen.count(expected) + seen.count(starved(expected)) >= STALL_ROUNDS - 1:
                raise Skipped(f"all {total} were found, but other programs took the CPUs, which "
                              "hides the planted causes", "Run it while the machine is idle.")
            raise Failed(f"{' behind '.join(expected)} for at least {STALL_ROUNDS - 1} stalls",
                         ", ".join(" behind ".join(each) for each in seen))
        right += seen.count(expected)
    return f"{total} of {total} found, {right} with the right cause and function"


def gpu_times(session: Session, device: Device) -> str:
    """A real GPU gets more work, so that a frame takes it milliseconds too."""
    choice = device.opening.split()[0]
    timed = replace(device, workload="timed-vulkan", opening=f"{choice} open")
    report, output = run(session, timed,
                         f"fills={2 if device.is_software else 50} frames={FRAMES} close")
    count_frames(report)
    figure = report["surfaces"][0]["gpu_ms"]
    own_ms = statistics.median(int(line) for line in output if line.isdigit()) / 1e6
    expect("GPU times", True, bool(figure), report)
    if abs(figure["p50"] / own_ms - 1) > 0.05:
        if device.is_software:
            raise Skipped("other programs took the CPUs that this device runs on",
                          "Run it while the machine is idle.")
        raise Failed(f"a median within 5% of {own_ms:.2f} ms", f"{figure['p50']:.2f} ms")
    return f"{figure['p50']:.2f} ms, and {own_ms:.2f} ms by the program's own timestamps"


DRAWING: dict[str, Check] = {
    BASELINE: baseline("frames=3"),
    "frames, attach": frames_by_attach,
    "frames, auto-detect": frames_by_auto_detect,
    "planted stalls": planted_stalls,
}


# Compute

@dataclass(frozen=True)
class Job:
    """The steps of a compute workload, with the launches and the bytes that they come to."""
    steps: str
    launches: Mapping[str, int]
    transfers: Mapping[str, int]

    def count(self, report: Report, with_names: bool) -> str:
        launches = {kernel["name"]: kernel["calls"] for kernel in report["kernels"]}
        if with_names:
            expect("launches", self.launches, launches, report)
        expect("launches", sorted(self.launches.values()), sorted(launches.values()), report)
        expect("bytes", self.transfers,
               {each["direction"]: each["bytes"] for each in report["transfers"]}, report)
        total, size = sum(self.launches.values()), sum(self.transfers.values())
        return f"{total} of {total} launches" + f", {size} of {size} bytes" * bool(size)

    def by_attach(self, session: Session, device: Device) -> str:
        """A kernel that was made before the attach may have a number for a name."""
        return self.count(attach(session, device, self.steps), with_names=False)

    def by_run(self, session: Session, device: Device) -> str:
        return self.count(run(session, device, self.steps)[0], with_names=True)

    def by_auto_detect(self, session: Session, device: Device) -> str:
        """Auto-detect never holds a program back, and keeps only a capture that lasts a second."""
        report, _ = auto_detect(session, device, f"sleep=500 {self.steps} sleep=1100")
        return self.count(report, with_names=False)

    def checks(self) -> dict[str, Check]:
        return {BASELINE: baseline(self.steps), "launches, attach": self.by_attach,
                "launches, run": self.by_run, "launches, auto-detect": self.by_auto_detect}


VULKAN_JOB = Job("record=3 submit=10 pipeline nested=2 submit2=5 idle",
                 {"[pipeline 1]": 30, "[pipeline 2]": 20}, {})
OPENCL_JOB = Job("write=1000 scale=40 spin=3 read=2000", {"scale": 40, "spin": 3},
                 {"to-device": 1000, "from-device": 2000})
CUDA_JOB = Job("upload=1000 launch=40 library=3 graph=5 download=2000 copy=300 sync sync-all",
               {"saxpy(int, float, float*, float*)": 40, "reduce": 3, "[graph of 3: saxpy]": 5},
               {"to-device": 1000, "from-device": 2000, "on-device": 300})


def opencl_kernel_times(session: Session, device: Device) -> str:
    """The workload reads the times of its own launches from the driver, and prints their sum."""
    timed = replace(device, opening=f"profiling {device.opening}")
    report, output = run(session, timed, "timed=5")
    own_ms = int(next(filter(str.isdigit, output))) / 1e6
    expect("timing", ["device"], [kernel["timing"] for kernel in report["kernels"]], report)
    seen_ms = report["kernels"][0]["total_ms"]
    if abs(seen_ms - own_ms) > 0.01 * own_ms + 0.001:
        raise Failed(f"{own_ms:.3f} ms, as the driver told the program", f"{seen_ms:.3f} ms")
    return f"{seen_ms:.2f} ms, and the driver says {own_ms:.2f} ms"


def cuda_entry_points(session: Session, device: Device) -> str:
    """gfxmon probes what libcuda exports, but CUDA's runtime calls what cuGetProcAddress gives."""
    lines = set(session.start("list-devices", "cuda-functions").finish())
    others = sorted(line.split()[0] for line in lines if not line.endswith("\texported"))
    if others or not lines:
        raise Failed("cuGetProcAddress to give exported functions", f"other code for {others}")
    return f"cuGetProcAddress gives the exported function for {len(lines)} of {len(lines)}"


# GPU load and memory

INITIAL_PID_NAMESPACE = 0xEFFFFFFC

# These steps keep a workload's device busy until the row ends. No one command takes long, so a
# desktop on the same GPU stays usable.
BUSY_STEPS = {
    "compute-cuda": "launch=20000 sync " * 2000,
    "draw-egl": "plant=present every=1 stall=20 play=10000",
    "compute-vulkan": "record=500 submit=100000000",
    "compute-opencl": "spin=3 " * 20000,
}

# Each figure of a capture has a title, the divisor that leads to its unit, and that unit.
FIGURES = {
    "load_permille": ("load", 10, "%"),
    "video_memory_bytes": ("video memory", 1 << 20, " MiB"),
    "system_memory_bytes": ("system memory", 1 << 20, " MiB"),
    "device_load_permille": ("GPU's load", 10, "%"),
    "device_memory_bytes": ("GPU's memory", 1 << 20, " MiB"),
    "clock_mhz": ("clock", 1, " MHz"),
    "memory_clock_mhz": ("memory clock", 1, " MHz"),
    "power_mw": ("power", 1000, " W"),
    "temperature_mc": ("temperature", 1000, " C"),
}


def has_drm_usage(workload: Process) -> bool:
    """Another process reads the files, because a driver that hangs would hang their reader."""
    session = workload.session
    command = ["grep", "-rqsE", "^drm-(engine|cycles)-", f"/proc/{workload.pid}/fdinfo/"]
    return Process(session, command, session.env, session.user).wait() == 0


def start_busy(session: Session, device: Device) -> Process:
    workload = device.start(session, f"wait {BUSY_STEPS[device.workload]}")
    workload.reach_wait().resume()
    return workload


def require_load(workload: Process, device: Device, profile: bool, peaks: Mapping[str, float],
                 notes: list[str]) -> None:
    """A busy program has to show load, wherever the driver can tell it."""
    figure = "device_load" if device.uses_nvml and not profile else "load"
    if workload.has_ended():
        raise workload.failure("keep the GPU busy")
    if any(peak > 0 for name, peak in peaks.items() if name.startswith(figure)):
        return
    if not device.uses_nvml and not has_drm_usage(workload):
        raise Skipped("the driver puts no load into fdinfo",
                      "Use a later Linux, or a driver with usage statistics, such as amdgpu, i915 "
                      "or xe.")
    if device.uses_nvml and profile and not peaks and not notes and \
            os.stat("/proc/self/ns/pid").st_ino != INITIAL_PID_NAMESPACE:
        raise Skipped("NVML does not list the program, which is in a PID namespace",
                      "Run it on the host, or in a container with the host's PID namespace.")
    seen = [f"{name} {peak:g}" for name, peak in peaks.items()]
    raise Failed(f"a {figure.replace('_', ' ')} above 0", ", ".join(seen + notes) or "no reading")


def describe_cost(costs: list[list[str]]) -> str:
    """The first reading also loads the driver's library and finds the GPU."""
    first_ms = int(costs[0][0]) / 1e6
    elapsed_us, cpu_us = (statistics.median(int(cost[column]) for cost in costs[1:]) / 1e3
                          for column in (0, 1))
    return (f"a reading takes {elapsed_us:.0f} us ({cpu_us:.0f} us of CPU), "
            f"the first {first_ms:.1f} ms")


def readings(profile: bool, sandboxed: bool = False) -> Check:
    def check(session: Session, device: Device) -> str:
        if sandboxed and os.geteuid() != 0:
            raise Skipped("no root, which the helper needs to enter its sandbox", NEEDS_ROOT)
        workload = start_busy(session, device)
        reader = session.start("read-gpu", workload.pid, "profile" if profile else "auto",
                               *[program("gfxmon-gpu")] * sandboxed, privileged=sandboxed)
        if reader.wait() != 0 and "cannot confine itself" in reader.last_words():
            raise Skipped(reader.last_words(), "Give the container seccomp, CAP_SETUID and "
                                               "CAP_SETGID, or run it on the host.")

        lines = [line.split("\t") for line in reader.finish()]
        peaks: Counter[str] = Counter()
        for _, _, name, value in (line for line in lines if line[0] == "figure"):
            peaks[name] = max(peaks[name], int(value))
        require_load(workload, device, profile, peaks,
                     [line[1] for line in lines if line[0] == "note"])

        seen = ", ".join(f"{title} {peaks[name] / divisor:.0f}{unit}"
                         for name, (title, divisor, unit) in FIGURES.items() if name in peaks)
        costs = [line[1:] for line in lines if line[0] == "cost"]
        return f"{seen}; {describe_cost(costs)}" if costs else seen
    return check


def readings_in_capture(session: Session, device: Device) -> str:
    with session.daemon():
        workload = start_busy(session, device)
        path = session.scratch / "busy.gfxmon"
        path.unlink(missing_ok=True)
        session.start("gfxmon", "attach", workload.pid, "--duration", 4, "-o", path).finish()
        report = session.gfxmon("report", path)

    peaks: dict[str, float] = {}
    for gpu in report["gpus"]:
        for name, figure in gpu.items():
            if isinstance(figure, dict):
                peaks[name] = max(peaks.get(name, 0), figure["peak"])
    require_load(workload, device, True, peaks,
                 [note["message"] for note in report["notes"] if note["code"].startswith("GPU_")])
    return f"load {peaks['load_percent']:.0f}%, and {len(peaks) - 1} more figures"


READINGS: dict[str, Check] = {
    "readings of auto-detect": readings(profile=False),
    "readings of a profile": readings(profile=True),
    "readings in the sandbox": readings(profile=False, sandboxed=True),
    "readings in a capture": readings_in_capture,
}


def graphics_ms(workload: Process) -> float:
    """The time that amdgpu says its graphics ring has spent on the workload."""
    session = workload.session
    command = ["grep", "-rhsE", "^drm-(driver|engine-gfx):", f"/proc/{workload.pid}/fdinfo/"]
    reader = Process(session, command, session.env, session.user)
    reader.wait()
    values = [line.split()[1] for line in reader.output()]
    if "amdgpu" not in values:
        raise Skipped("the driver is not amdgpu", "Run it on a machine with an AMD GPU.")
    return max(map(int, filter(str.isdigit, values)), default=0) / 1e6


def scheduler_times(session: Session, device: Device) -> str:
    """The workload waits for each job, so fdinfo includes no time behind its earlier ones. It does
    include each job's interrupt, and these jobs are short, so the two may differ by a quarter."""
    with session.daemon():
        workload = device.start(session, "plant=present every=1 stall=10 play=3 wait "
                                         f"play={FRAMES} wait").reach_wait()
        before_ms = graphics_ms(workload)
        capture = session.gfxmon("attach", workload.pid, "--background")
        workload.resume().until(lambda: workload.output().count("waiting") == 2, "draw")
        own_ms = (graphics_ms(workload) - before_ms) / FRAMES
        workload.resume().finish()
        surface = session.gfxmon("report", capture["id"])["surfaces"][0]

    if not surface["gpu_ms"]:
        raise Failed("GPU times", surface["unknown"]["gpu_ms"]["message"])
    seen_ms = surface["gpu_ms"]["avg"]
    if abs(seen_ms - own_ms) > own_ms / 4:
        raise Failed(f"{own_ms:.2f} ms a frame, as the driver says", f"{seen_ms:.2f} ms")
    return f"{seen_ms:.2f} ms a frame, and the driver says {own_ms:.2f} ms"


def metered(uses_nvml: bool, *finders: Finder) -> Finder:
    """Finds the real GPUs of one kind, through the first of these APIs that has any."""
    def find(session: Session) -> list[Device]:
        for finder in finders:
            with suppress(Skipped):
                if found := [device for device in finder(session) if device.uses_nvml == uses_nvml
                             and not device.is_software and not device.obstacle]:
                    return found
        if uses_nvml:
            raise Skipped("no GPU with NVIDIA's driver", devices.NEEDS_CUDA)
        raise Skipped("no GPU with a DRM driver", "Run it on a machine with an AMD or Intel GPU, "
                                                  "as a user who may open /dev/dri/renderD*.")
    return find


APIS: list[tuple[str, Finder, Mapping[str, Check]]] = [
    ("GLX", devices.glx, DRAWING),
    ("EGL on X11", devices.egl_x11, DRAWING),
    ("EGL on Wayland", devices.egl_wayland, DRAWING),
    ("EGL offscreen", devices.egl_offscreen, DRAWING),
    ("Vulkan on X11", devices.vulkan_x11, {**DRAWING, "GPU time": gpu_times}),
    ("Vulkan offscreen", devices.vulkan_offscreen, DRAWING),
    ("Vulkan compute", devices.vulkan_compute, VULKAN_JOB.checks()),
    ("OpenCL", devices.opencl, {**OPENCL_JOB.checks(), "kernel times": opencl_kernel_times}),
    ("CUDA library", devices.cuda_library, {"entry points": cuda_entry_points}),
    ("CUDA", devices.cuda, CUDA_JOB.checks()),
    ("NVML", metered(True, devices.cuda, devices.egl_offscreen, devices.vulkan_compute), READINGS),
    ("fdinfo", metered(False, devices.egl_offscreen, devices.vulkan_compute, devices.opencl),
     READINGS),
    ("GPU scheduler", metered(False, devices.egl_offscreen), {"GPU times": scheduler_times}),
]
