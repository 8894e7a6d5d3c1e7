"""What the workloads' engine plants, and how a report's stutters measure up to that."""
from collections import Counter

# A plant's chain of threads on its own, as (cause, function).
CHAINS = {
    "cpu": [("cpu", "find_paths")],
    "lock": [("lock", "wait_for_assets"), ("cpu", "inflate_textures")],
    "sleep": [("sleep", "back_off")],
    "read": [("io", "read_level")],
    "fault": [("io", "touch_textures")],
    "scheduling": [("scheduling", "move_particles")],
    "compile": [("compile", "api_compile")],
    "present": [("present", "draw_shadows")],
    "display": [("present", "sync_display")],
}
RENDERER = [("lock", "wait_for_render"), ("lock", "wait_for_game"), ("lock", "wait_for_jobs")]
ON_PRESENTER = ("compile", "present", "display")


def links(stutter):
    while stutter:
        yield stutter
        stutter = stutter["waker"]


def chain(stutter):
    return [(link["cause"], link["function"]) for link in links(stutter)]


def usual(stutters, key):
    return Counter(map(key, stutters)).most_common(1)[0][0]


def planted(program):
    return {int(line.split()[0]): line.split()[1] for line in program.lines}


def score(program, report, renderer):
    """Counts how many stalls of each plant were explained rightly, wrongly, or not at all."""
    stutters = {stutter["frame"]: stutter for stutter in report["stutters"]}
    scores = {}
    for frame, plant in planted(program).items():
        expected = RENDERER * (renderer and plant not in ON_PRESENTER) + CHAINS[plant]
        found = chain(stutters.get(frame))
        if found == expected:
            outcome = "right"
        elif not found or found[-1] in (("unknown", None), (expected[-1][0], None)):
            outcome = "unknown"
        else:
            outcome = f"wrong: {found}"
        scores.setdefault(plant, Counter())[outcome] += 1
    return scores


def by_plant(program, report):
    """The stutters of each plant's stalls."""
    plants, found = planted(program), {}
    for stutter in report["stutters"]:
        found.setdefault(plants.get(stutter["frame"]), []).append(stutter)
    return found


def counted_frames(rig, report):
    """The exported frames that a report has in its figures."""
    paused = {(pause["surface"], frame) for pause in report["pauses"]
              for frame in range(pause["frame"], pause["frame"] + pause["frames"])}
    return [row for row in rig.frames(report)
            if row["frame_ms"] and (int(row["surface"]), int(row["frame"])) not in paused]
