"""What the Vulkan layer adds to a submit, and to vkcube's frames, under `gfxmon run`."""
from statistics import median

from bench import AUTO_OFF, Figures, run
from rig import Rig

ROUNDS = 5
BURSTS = 20
WITHOUT = ("--env", "GFXMON_NO_VULKAN_LAYER=1")


def submit_ns(rig: Rig, *options: str) -> float:
    """The layer starts after the first burst, and makes its timers during the second."""
    report, lines = rig.profile(*options, "timed-vulkan", "open", *["burst=100"] * BURSTS, "close")
    assert bool(report["surfaces"][0]["gpu_ms"]) != bool(options), "the layer must be at work"
    return median(map(float, lines[2:]))


def frame_ms(rig: Rig, *options: str) -> float:
    report, _ = rig.profile(*options, "--", "vkcube", "--c", 300, "--present_mode", 0)
    return median(float(frame["frame_ms"]) for frame in rig.frames(report) if frame["frame_ms"])


def one_round(rig: Rig) -> tuple[float, float, float]:
    plain, timed = submit_ns(rig, *WITHOUT), submit_ns(rig)
    return timed - plain, timed / plain, frame_ms(rig) / frame_ms(rig, *WITHOUT)


def main(figures: Figures, rig: Rig) -> None:
    added, submit, frame = zip(*(one_round(rig) for _ in range(ROUNDS)))
    figures.add("CPU time added to a submit", added, None, "ns", 0)
    figures.add("a submit on lavapipe, against one without the layer", submit, 1.5, "times")
    figures.add("vkcube's frames on lavapipe, against those without it", frame, 1.25, "times")


if __name__ == "__main__":
    run(main, "The Vulkan layer", ROUNDS, config=AUTO_OFF)
