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
from rig import Rig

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


def score(report: dict[str, Any], lines: Iterable[str]) -> Naming:
    stutters, naming = {stutter["frame"]: stutter for stutter in report["stutters"]}, Naming()
    for line in lines:
        if plant := re.fullmatch(r"(\d+) ([a-z]+) (.+)", line):
            stutter = stutters.get(int(plant[1]))
            outcome = outcome_of(stutter, plant[2], plant[3])
            naming.outcomes[outcome] += 1
            if outcome != "named":
                naming.faults.append(f"{outcome}: {line}: {stutter and stutter['message']}")
    assert naming.outcomes, "the game has logged no stall"
    return naming


def play_and_score(game: str, rig: Rig, rounds: int) -> Naming:
    return score(*importlib.import_module(f"planted_{game}").play(rig, rounds))
