"""What an OpenCL call costs in each depth."""
from bench import AUTO_OFF, burst_ns, run, start_empty_uprobe

from rig import api_calls

ROUNDS = 7
CALLS = 20000
STORM = 3000000


def profile_round(rig, program):
    idle = burst_ns(program)

    empty = start_empty_uprobe(rig, program, rig.bin / "compute-opencl", "do_nothing")
    floor = burst_ns(program)
    empty.finish()

    rig.cli("attach", program.pid, "--background")
    cost = burst_ns(program) - idle
    report = rig.json("report", rig.json("detach", program.pid)["path"])
    assert api_calls(report) == {"clSetKernelArg": CALLS}, "a lost call is no speed"
    return cost, cost / floor


def storm(rig, auto):
    rig.cli("auto", auto)
    program = rig.start("compute-opencl", "open", "scale=1", f"storm={STORM}").finish()
    return float(program.lines[0])


def main(figures, rig):
    steps = f"wait arguments={CALLS} wait floor={CALLS} wait arguments={CALLS}".split()
    program = rig.start("compute-opencl", "open", *steps * ROUNDS, "wait").reach_wait()
    cost, ratio = zip(*(profile_round(rig, program) for _ in range(ROUNDS)))
    program.finish()
    storms = [(storm(rig, "off"), storm(rig, "on")) for _ in range(ROUNDS)]
    figures.add("profile depth", cost, None, "ns", 0)
    figures.add("profile depth, against an empty uprobe", ratio, 4, "times")
    figures.add("a flood of calls, unwatched", [STORM / off * 1e3 for off, _ in storms], None,
                "million a second")
    figures.add("the same, slowed by watch depth", [100 * (on / off - 1) for off, on in storms],
                2, "%")


if __name__ == "__main__":
    run(main, "An OpenCL call", ROUNDS, config=AUTO_OFF)
