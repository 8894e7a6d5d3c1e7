#!/usr/bin/env python3
"""Scores gfxmon's answers on kept captures of real games, against the truth beside each.

NAME.truth lists the disturbances that were planted into NAME.gfxmon. Which frames they made late is
decided here, from the times of the presents alone, so a stutter that gfxmon overlooks counts
against it. docs/development/real-software.md has the method.
"""
import argparse
import json
import sqlite3
import statistics
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from rig import BUILD

Event = dict[str, Any]  # This is a stutter, dip or pause in a report.

RIGHT_CAUSE = {"hog": "scheduling", "display": "present", "disk": "io", "compile": "compile",
               "long-hog": "scheduling"}

# These are the targets, in percent.
UNKNOWN_STUTTERS_MOST, UNKNOWN_TIME_MOST, RIGHT_LEAST, WRONG_MOST = 15, 5, 95, 2

NEIGHBOURS = 30
LATE_NS = 20_000_000


class Plant(NamedTuple):
    kind: str
    start_ns: int
    end_ns: int


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else float("nan")


@dataclass
class Score:
    """The first four members are about the stutters that were not planted by a hog, a stopped
    display or a stalled disk. `outcomes` counts pairs of a plant's kind and how it was answered."""
    stutters: int = 0
    unknown_stutters: int = 0
    lost_ms: float = 0
    unknown_ms: float = 0
    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)

    def __add__(self, other: "Score") -> "Score":
        return Score(*(mine + theirs
                       for mine, theirs in zip(vars(self).values(), vars(other).values())))

    def planted(self, kind: str | None = None, outcome: str | None = None) -> int:
        return sum(count for key, count in self.outcomes.items()
                   if kind in (None, key[0]) and outcome in (None, key[1]))

    def rate(self, outcome: str, kind: str | None = None) -> float:
        return percent(self.planted(kind, outcome), self.planted(kind))

    @property
    def unknown_stutters_percent(self) -> float:
        return percent(self.unknown_stutters, self.stutters)

    @property
    def unknown_time_percent(self) -> float:
        return percent(self.unknown_ms, self.lost_ms)


def root_cause(event: Event) -> str:
    """A thread that waited for another has that one's cause."""
    return root_cause(event["waker"]) if event.get("waker") else str(event["cause"])


def unknown_part(stutter: Event) -> float:
    """A stutter that has a cause can still have lost a part of its time to something unknown."""
    if root_cause(stutter) == "unknown":
        return 1
    return float(sum(share["percent"] for share in stutter.get("root_shares", [])
                     if share["cause"] == "unknown")) / 100


def overlap_ns(plants: Iterable[Plant], start_ns: int, end_ns: int) -> int:
    return sum(max(min(end_ns, plant.end_ns) - max(start_ns, plant.start_ns), 0)
               for plant in plants)


def late_frames(presents: list[int], plants: list[Plant]) -> Iterator[Plant]:
    """Gives the frames that a plant made late, each with that plant's kind.

    Such a frame takes twice the median of its neighbours and 20 ms more, and plants of one kind
    lasted for two thirds of that delay.
    """
    times = [end - start for start, end in pairwise(presents)]
    for index, (start, end) in enumerate(pairwise(presents)):
        usual = statistics.median(times[max(index - NEIGHBOURS, 0):index + NEIGHBOURS + 1])
        delay = end - start - usual
        if delay >= max(usual, LATE_NS):
            for kind in sorted({plant.kind for plant in plants}):
                if overlap_ns((each for each in plants if each.kind == kind), start, end) \
                        >= delay * 2 / 3:
                    yield Plant(kind, start, end)


def event_at(events: Iterable[Event], at_s: float) -> Event | None:
    return next((event for event in events if 0 <= at_s - event["start_s"]
                 <= (event.get("duration_s") or event["duration_ms"] / 1000)), None)


def outcome_of(kind: str, event: Event | None) -> str:
    if event is None:
        return "missed"
    return {RIGHT_CAUSE[kind]: "right", "unknown": "unknown"}.get(root_cause(event), "wrong")


def read_presents(capture: Path) -> tuple[int, list[int]]:
    """Gives the time at which the capture began, and those of its busiest surface's presents."""
    with closing(sqlite3.connect(f"file:{capture}?mode=ro", uri=True)) as database:
        start_ns, = database.execute("SELECT value FROM info WHERE key = 'start_ns'").fetchone()
        return int(start_ns), [time_ns for time_ns, in database.execute(
            "SELECT time_ns FROM frames WHERE surface = (SELECT surface FROM frames "
            "GROUP BY 1 ORDER BY count(*) DESC) ORDER BY 1")]


def score_plants(report: Event, plants: list[Plant]) -> Score:
    score, capture = Score(), Path(report["path"])
    start_ns, presents = read_presents(capture)
    dips = report["dips"]
    startup = [pause for pause in report["pauses"] if pause["kind"] == "startup"]
    loading = [end - start for start, end in pairwise(presents)
               if event_at(startup, ((start + end) / 2 - start_ns) / 1e9)]
    long = [plant for plant in plants if plant.kind == "long-hog"]
    for late in [*late_frames(presents, [plant for plant in plants if plant not in long]), *long]:
        at_s = ((late.start_ns + late.end_ns) / 2 - start_ns) / 1e9

        # The start-up has one cause, which is that of its longest frame.
        if late.kind == "compile" and event_at(startup, at_s):
            if late.end_ns - late.start_ns < max(loading):
                continue
            events = startup
        else:
            events = dips if late in long else report["stutters"] + dips
        event = event_at(events, at_s)
        outcome = outcome_of(late.kind, event)
        score.outcomes[late.kind, outcome] += 1
        if outcome != "right":
            score.faults.append(f"{capture.name}: {outcome}: {late.kind} at {at_s:.2f} s, "
                                f"{(late.end_ns - late.start_ns) / 1e6:.0f} ms: {describe(event)}")
    return score


def describe(event: Event | None) -> str:
    return f"frame {event.get('frame', 'in a dip')}: {event['message']}" if event else "no stutter"


def score_stutters(capture: Path, stutters: list[Event]) -> Score:
    return Score(len(stutters), sum(root_cause(stutter) == "unknown" for stutter in stutters),
                 sum(stutter["lost_ms"] for stutter in stutters),
                 sum(stutter["lost_ms"] * unknown_part(stutter) for stutter in stutters),
                 faults=[f"{capture.name}: {unknown_part(stutter):.0%} unknown: {describe(stutter)}"
                         for stutter in stutters if unknown_part(stutter) >= 0.25])


def score_capture(capture: Path, gfxmon: Path = BUILD / "gfxmon") -> Score:
    """Planted stalls are long and plain, so a run that has them would flatter the unknown share."""
    report = json.loads(subprocess.check_output([gfxmon, "report", "--json", capture.resolve()]))
    plants = [Plant(*plant) for plant in json.loads(capture.with_suffix(".truth").read_text())]
    is_disturbed = any(plant.kind != "compile" for plant in plants)
    return (score_plants(report, plants)
            + score_stutters(capture, [] if is_disturbed else report["stutters"]))


def score_games(captures: Iterable[Path], gfxmon: Path = BUILD / "gfxmon") -> dict[str, Score]:
    """Gives the score of each game, by the first word of its captures' names, and of "all"."""
    scores: dict[str, Score] = {}
    for capture in captures:
        game = capture.stem.partition("-")[0]
        scores[game] = scores.get(game, Score()) + score_capture(capture, gfxmon)
    return {**scores, "all": sum(scores.values(), Score())}


def print_tables(scores: dict[str, Score]) -> None:
    def row(*cells: object) -> None:
        print("|", " | ".join(f"{cell:.1f}%".replace("nan%", "") if isinstance(cell, float)
                              else str(cell) for cell in cells), "|")

    row("game", "stutters", "unknown", "lost time unknown", "planted", "right", "wrong")
    print("|---" * 7 + "|")
    for game, score in scores.items():
        row(game, score.stutters, score.unknown_stutters_percent, score.unknown_time_percent,
            score.planted(), score.rate("right"), score.rate("wrong"))

    print()
    outcomes = ("right", "wrong", "unknown", "missed")
    row("disturbance", "planted", *outcomes)
    print("|---" * 6 + "|")
    for kind in RIGHT_CAUSE:
        row(kind, *(scores["all"].planted(kind, outcome) for outcome in (None, *outcomes)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gfxmon", type=Path, default=BUILD / "gfxmon", help="the build to score")
    parser.add_argument("--faults", action="store_true", help="list the answers that fall short")
    parser.add_argument("captures", nargs="+", type=Path)
    options = parser.parse_args()
    scores = score_games(options.captures, options.gfxmon)
    print_tables(scores)
    if options.faults:
        print("", *scores["all"].faults, sep="\n")


if __name__ == "__main__":
    main()
