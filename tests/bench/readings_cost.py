"""What gfxmon-machine costs beside a game of 80 threads, on a desktop with 500 processes."""
import time

from bench import Figures, run
from meters import cpu_ns
from rig import Rig

ROUNDS = 5
SECONDS = 2
PROCESSES = 500


def percent_of_a_core(pid: int) -> float:
    before = cpu_ns(pid)
    time.sleep(SECONDS)
    return (cpu_ns(pid) - before) / SECONDS / 1e7


def main(figures: Figures, rig: Rig) -> None:
    # All of the processes are the game's user's, which costs the most.
    for _ in range(PROCESSES):
        rig.start("sleep", "infinity", user="nobody")
    rig.draw("glx", "open sleepers=79 play=100000000", user="nobody")
    helper = rig.recorder("gfxmon-machine")
    time.sleep(SECONDS)

    figures.add("on an idle desktop", [percent_of_a_core(helper) for _ in range(ROUNDS)], 0.1,
                "% of a core", 3)
    rig.start("sh", "-c", "while :; do timeout 0.3 sh -c 'while :; do :; done'; done",
              user="nobody")
    figures.add("while short processes keep a CPU busy",
                [percent_of_a_core(helper) for _ in range(ROUNDS)], 0.15, "% of a core", 3)


if __name__ == "__main__":
    run(main, "Readings once a second", ROUNDS)
