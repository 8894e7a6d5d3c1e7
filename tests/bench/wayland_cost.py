"""What the probes in libwayland-client and Xlib add to a frame of a profile.

The workload's frame on Wayland has a round trip and feedback, and so over a dozen of these probes'
hits. A frame on X11 without events has none, and shows what the rest of a profile costs."""
from bench import AUTO_OFF, burst_ns, run

ROUNDS = 9
FRAMES = 1000


def added_us(rig, program, *flags):
    bare = burst_ns(program)
    rig.cli("attach", program.pid, "--background", *flags)
    probed = burst_ns(program)
    capture = rig.json("detach", program.pid)
    assert (capture["frames"], capture["lost_events"]) == (FRAMES, 0), "a lost frame is no speed"
    return (probed - bare) / 1000, (probed - bare) / bare


def main(figures, rig):
    rig.start_weston()
    for name, steps, flags in (
            ("X11, without probes on events", "x11 window", []),
            ("X11, with --input-latency", "x11 window", ["--input-latency"]),
            ("Wayland, with feedback", "wayland window feedback", []),
            ("Wayland, with feedback and --input-latency", "wayland window feedback",
             ["--input-latency"])):
        program = rig.start("interactive", *steps.split(), "interval=0", "frames=100",
                            *["wait", f"burst={FRAMES}"] * 2 * ROUNDS, "wait").reach_wait()
        added, share = zip(*(added_us(rig, program, *flags) for _ in range(ROUNDS)))
        figures.add(name, added, None, "µs", 1)
        figures.add("  against the CPU time of an empty frame", share, None, "times")
        program.finish()


if __name__ == "__main__":
    run(main, "What a profile adds to a frame's CPU time", ROUNDS, config=AUTO_OFF)
