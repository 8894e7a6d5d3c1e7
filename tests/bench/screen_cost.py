"""What counting a screen's flips costs. It runs in the guest that has a screen, on a clock that
takes 2 ns for each instruction, so a real CPU needs only a fraction of these times."""
import os
import re
import sys
import time
from pathlib import Path

from bench import Figures
from meters import cpu_ns, memory_mb

from rig import SOURCE, Rig
from vm.screen.displays import start_weston
from vm.screen.flips import await_readings

SECONDS = 5
FLIPS_PER_S = 240
TRACING_PROGRAM = 26


def hook_runs(pid):
    """Gives the time and the number of runs so far of the two programs that run at each flip.
    The daemon loads them last, but for the iterator, whose time is part of its own."""
    programs = {}
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        fields = dict(re.findall(r"(\w+):\s*(\d+)\n", info.read_text()))
        if fields.get("prog_type") == str(TRACING_PROGRAM):
            programs[int(fields["prog_id"])] = int(fields["run_time_ns"]), int(fields["run_cnt"])
    return [programs[number] for number in sorted(programs)[-3:-1]]


def main(figures, rig):
    rig.start_bus()
    rig.start_daemon()
    start_weston(rig, shell="desktop")
    program = rig.start("weston-simple-egl")
    await_readings(rig, program, 2)

    daemon = rig.daemon.pid
    Path("/proc/sys/kernel/bpf_stats_enabled").write_text("1")
    before = cpu_ns(daemon)
    time.sleep(SECONDS)
    daemon_percent = (cpu_ns(daemon) - before) / SECONDS / 1e7
    flip_us = sum(time_ns / runs for time_ns, runs in hook_runs(daemon)) / 1e3

    figures.add("the BPF programs, for each flip", [flip_us], None, "µs")
    figures.add(f"  at {FLIPS_PER_S} flips a second", [flip_us * FLIPS_PER_S / 1e4], 0.15,
                "% of a core", 3)
    figures.add("all that gfxmond does meanwhile", [daemon_percent], 0.2, "% of a core", 3)
    figures.add("  its private memory", [memory_mb(daemon)], None, "MB")


if __name__ == "__main__":
    if "GFXMON_IN_GUEST" not in os.environ:
        os.execl(SOURCE / "tests/vm/in-guest", "in-guest", "--icount", "python3", __file__)

    figures = Figures("Screen updates, in a guest that runs 500 million instructions a second")
    with Rig() as rig:
        rig.env["GALLIUM_DRIVER"] = "softpipe"
        main(figures, rig)
    sys.exit(figures.missed)
