"""Plays the workloads `pipelines` and `gl-programs`, and sorts their stutters by the stall."""
from typing import Any

from engine import by_plant
from rig import Rig

Stutters = dict[str, list[dict[str, Any]]]

OTHER_WORK = ("commands", "descriptors", "draws", "uploads")


def play(rig: Rig, program: str, stalls: list[str], env: dict[str, str], rounds: int) -> Stutters:
    process = rig.start(program, rounds, *stalls, env={**env, "HEAD_START_MS": "400"}).finish()
    found = by_plant(process, rig.report(process))
    return {stall: found[stall] for stall in stalls}


def compile_percent(stutter: dict[str, Any]) -> float:
    return sum(share["percent"] for share in stutter["shares"] if share["cause"] == "compile")


def compiling(found: Stutters) -> list[str]:
    """Gives the stalls of which most have the cause `compile`."""
    return [stall for stall, stutters in found.items()
            if 2 * sum(each["cause"] == "compile" for each in stutters) > len(stutters)]


def assert_only_compiles_are_called_so(found: Stutters) -> None:
    assert compiling(found) == [stall for stall in found if stall not in OTHER_WORK]
    assert max(compile_percent(stutter) for stall in found if stall in OTHER_WORK
               for stutter in found[stall]) < 25
