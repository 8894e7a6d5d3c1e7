"""Scores how often a report names the function of a planted stall, in games of several languages.

A game is a module tests/planted_NAME.py with a function

    play(rig, rounds) -> (report, lines)

It runs the game under auto-detect until each of its kinds of stall has happened `rounds` times, and
gives the report and what the game printed. For each stall the game prints "FRAME CAUSE FUNCTION":
the frame's number as the report counts it, and the cause and function that should end the stutter's
chain. A FUNCTION of "-" asks for the cause alone. Other lines are ignored.
"""
import importlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine import chain
from rig import Rig, some

GAMES = sorted(path.stem.removeprefix("planted_")
               for path in Path(__file__).parent.glob("planted_*.py"))

# These are the targets, in percent.
NAMED_LEAST, WRONG_MOST = 95, 2


@dataclass
class Naming:
    """`outcomes` counts the stalls that were "named", "wrong", "unnamed" or "missed"."""
    outcomes: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)

    def percent(self, outcome: str) -> float:
        return 100 * self.outcomes[outcome] / self.outcomes.total()


def outcome_of(stutter: dict[str, Any] | None, cause: str, function: str) -> str:
    if not stutter:
        return "missed"
    found_cause, found_function = chain(stutter)[-1]
    if found_cause == cause and function in ("-", found_function):
        return "named"
    is_vague = not found_function or found_function.startswith("[") or "+0x" in found_function
    return "unnamed" if is_vague and found_cause in (cause, "unknown") else "wrong"


def frames_missed(report: dict[str, Any], frames: set[int]) -> int:
    """A capture that started late numbers its frames lower than the game does. The difference is
    taken from when the stutters came, and not from what they say."""
    late = {stutter["frame"] for stutter in report["stutters"]}
    return max(range(min(frames) if report["started_late"] else 1),
               key=lambda missed: sum(frame - missed in late for frame in frames))


def score(report: dict[str, Any], lines: Iterable[str]) -> Naming:
    stutters, naming = {stutter["frame"]: stutter for stutter in report["stutters"]}, Naming()
    plants = some(filter(None, (re.fullmatch(r"(\d+) ([a-z]+) (.+)", line) for line in lines)))
    missed = frames_missed(report, {int(plant[1]) for plant in plants})
    for plant in plants:
        stutter = stutters.get(int(plant[1]) - missed)
        outcome = outcome_of(stutter, plant[2], plant[3])
        naming.outcomes[outcome] += 1
        if outcome != "named":
            naming.faults.append(f"{outcome}: {plant[0]}: {stutter and stutter['message']}")
    return naming


def play_and_score(game: str, rig: Rig, rounds: int) -> Naming:
    return score(*importlib.import_module(f"planted_{game}").play(rig, rounds))
