"""What the display times cost on X11, beside the same program without a profile.

The stand-in driver sends its frames from a thread of their own, so that thread's time shows the
probe on the request apart from those on the present call.
"""
import os
from pathlib import Path

from bench import AUTO_OFF, run
from meters import cpu_ns
from presenting import recorded_fates

ROUNDS = 7
FRAMES = 480
RATE = 240


def queue_thread_ns(program):
    newest = max(map(int, os.listdir(f"/proc/{program.pid}/task")))
    return int(Path(f"/proc/{program.pid}/task/{newest}/schedstat").read_text().split()[0])


def play(program, *pids):
    """Gives the microseconds per frame of the queue's thread, and of each of these processes."""
    def read():
        return [queue_thread_ns(program), *map(cpu_ns, pids)]

    before = read()
    program.step()
    return [(end - start) / FRAMES / 1000 for start, end in zip(before, read())]


def one_round(rig, program, server):
    thread, alone = play(program, server)
    path = rig.json("attach", program.pid, "--background")["path"]
    program.step()
    probed, serving, helper = play(program, server, rig.recorder("gfxmon-x11"))
    rig.cli("detach", program.pid)
    assert None not in [fate for _, fate in recorded_fates(path)[0][-FRAMES:]]
    return probed - thread, serving - alone, helper


def main(figures, rig):
    rig.start_display()
    server = rig.processes[-1].pid
    program = rig.draw("present", f"vulkan mailbox open pace={10 ** 6 // RATE} "
                                  f"wait frames={FRAMES} settle repeat").reach_wait()
    rounds = [one_round(rig, program, server) for _ in range(ROUNDS)]
    for name, values in zip(("the driver's thread", "the X server", "gfxmon-x11"), zip(*rounds)):
        figures.add(f"added to a frame in {name}", values, None, "µs")
    figures.add(f"all three at {RATE} frames/s", [sum(each) * RATE / 1e4 for each in rounds], 1,
                "% of a core")


if __name__ == "__main__":
    run(main, "Display times on X11", ROUNDS, config=AUTO_OFF)
