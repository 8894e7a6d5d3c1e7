"""The simulated GPU of tests/vm/simulated-gpu/, and what its engines know of each frame."""
import json
import os
import struct
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rig import BUILD, Rig, until, vulkan_driver

# These are from interface.h.
GRAPHICS_AND_COMPUTE_RINGS = (0, 1, 2)
JOB_IS_DRIVERS = 1

# These are kinds of BPF programs, as fdinfo gives them.
UPROBE, RAW_TRACEPOINT = "2", "17"


class Job(NamedTuple):
    ring: int
    flags: int
    frame: int
    duration_us: int
    pid: int
    start_ns: int
    end_ns: int


def unload(module: str) -> bool:
    return subprocess.run(["rmmod", module], capture_output=True, check=False).returncode == 0


@contextmanager
def simulated_gpu(rig: Rig, driver: str = "amdgpu") -> Iterator[None]:
    """Loads the module, and makes it the GPU of the programs that the rig starts from here on. The
    scheduler's module can be unloaded afterwards only if the daemon has let go of it."""
    assert os.environ.get("GFXMON_IN_GUEST"), "this module is only for a guest"
    module = BUILD / "simulated-gpu" / os.uname().release / "simulated_gpu.ko"
    subprocess.run(["modprobe", "gpu_sched"], check=True)
    subprocess.run(["insmod", module, f"driver_name={driver}"], check=True)

    library, manifest = BUILD / "workloads/libsimulated_gpu.so", rig.directory / "egl.json"
    manifest.write_text(json.dumps({"file_format_version": "1.0.0",
                                    "ICD": {"library_path": str(library)}}))
    rig.env |= {"__EGL_VENDOR_LIBRARY_FILENAMES": str(manifest), **vulkan_driver(rig, library)}
    started_before = len(rig.processes)
    try:
        yield
    finally:
        for process in rig.processes[started_before:]:
            process.terminate()
        until(lambda: unload("simulated_gpu"), "the GPU's last client to end")
        until(lambda: unload("gpu_sched"), "the daemon to let go of the scheduler")


def jobs() -> list[Job]:
    history = Path("/dev/simulated-gpu").read_bytes()
    return [Job(*fields) for fields in struct.iter_unpack("4I3Q", history)]


def true_gpu_ms(pid: int) -> dict[int, float]:
    """For each frame's number, how long at least one engine worked on the frame's drawing."""
    busy_ns: dict[int, int] = defaultdict(int)
    counted_until_ns: dict[int, int] = defaultdict(int)
    for job in sorted(jobs(), key=lambda job: job.start_ns):
        if job.pid == pid and job.ring in GRAPHICS_AND_COMPUTE_RINGS \
                and not job.flags & JOB_IS_DRIVERS:
            before_ns = counted_until_ns[job.frame]
            busy_ns[job.frame] += max(job.end_ns - max(job.start_ns, before_ns), 0)
            counted_until_ns[job.frame] = max(before_ns, job.end_ns)
    return {frame: time_ns / 1e6 for frame, time_ns in busy_ns.items()}


def program_runs(daemon: int, kind: str) -> list[int]:
    """For each of the daemon's BPF programs of a kind, the nanoseconds for which it has run while
    kernel.bpf_stats_enabled was set."""
    return [int(info["run_time_ns"]) for info in descriptors(daemon)
            if info.get("prog_type") == kind]


def descriptors(pid: int) -> Iterator[dict[str, str]]:
    for file in sorted(Path(f"/proc/{pid}/fdinfo").iterdir(), key=lambda file: int(file.name)):
        try:
            lines = file.read_text().splitlines()
        except FileNotFoundError:
            continue
        yield {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}
