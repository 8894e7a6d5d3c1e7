"""What timing GPU jobs costs, against what a recorded present costs without it.

This needs the simulated GPU, so it runs itself in a guest. The guest's clock counts instructions,
which makes the ratios steady and the times themselves meaningless.
"""
import os
import sys
from pathlib import Path

from bench import Figures
from meters import cpu_ns

import rig as rig_module
from rig import SOURCE, Rig
from simulated_gpu import RAW_TRACEPOINT, UPROBE, program_runs, simulated_gpu

FRAMES = 1000


def costs_ns(rig: Rig) -> list[float]:
    """What a frame of a profile costs in the present probe, the two hooks and the recorder."""
    def so_far() -> list[int]:
        rig.cli("list")
        return [sum(program_runs(rig.daemon.pid, UPROBE)),
                sum(program_runs(rig.daemon.pid, RAW_TRACEPOINT)), cpu_ns(rig.recorder())]

    program = rig.draw("vulkan", f"headless open=8x8 pace=4000 wait frames=50 wait frames={FRAMES} "
                                 "wait").reach_wait()
    rig.cli("attach", program.pid, "--background")
    program.step()
    before = so_far()
    program.step()
    after = so_far()
    rig.cli("detach", program.pid)
    return [(new - old) / FRAMES for old, new in zip(before, after)]


def main() -> None:
    figures = Figures("GPU time from the scheduler, for a frame of six jobs, three of them timed")
    rig_module.PATIENCE = 400
    Path("/proc/sys/kernel/bpf_stats_enabled").write_text("1")
    with Rig(programs=("gfxmon", "gfxmond", "gfxmon-*", "workloads/draw-vulkan")) as rig:
        rig.env["VK_ICD_FILENAMES"] = "/usr/share/vulkan/icd.d/lvp_icd.json"
        rig.start_bus()
        rig.start_daemon("[Detect]\nAuto=no\n")
        probe, _, recorder = costs_ns(rig)
        with simulated_gpu(rig):
            _, hooks, busier_recorder = costs_ns(rig)
            assert rig.json("report", "last")["surfaces"][0]["gpu_ms"], "no figure is no speed"
    figures.add("the hooks, against the present's BPF program", [hooks / probe], None, "times")
    figures.add("the recorder, against itself without them", [busier_recorder / recorder], None,
                "times")
    sys.exit(figures.missed)


if __name__ == "__main__":
    if os.environ.get("GFXMON_IN_GUEST"):
        main()
    os.execv(SOURCE / "tests/vm/in-guest", ["in-guest", "--icount", "python3", __file__])
