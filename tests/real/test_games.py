"""Answers on games and engines that are not ours, under auto-detect.

The short tests hold on a slow and busy machine too: they keep disturbing a game until gfxmon has
given the right answer. The slow ones hold gfxmon to its rates, and need a quiet machine.
"""
import re
import time
from itertools import pairwise

import pytest

import disturbances
import games
import scoring
from rig import BUILD, until

pytestmark = pytest.mark.alone

BURST_S = 0.3


def await_right_answer(rig, program, plant, rival=None):
    """Waits until two plants in a row are answered rightly, which does not happen by chance. The
    recorder commits once a second, so each look at the report judges the earlier plants."""
    plants = []

    def is_answered():
        plants.append(plant(BURST_S))
        time.sleep(BURST_S)
        report = {**rig.report(program), "dips": []}
        report["stutters"] = [stutter for stutter in report["stutters"]
                              if rival in (None, stutter["rival"])]
        are_right = [scoring.score_plants(report, [each]).rate("right") >= 50
                     for each in plants if each]
        return (True, True) in pairwise(are_right)

    until(is_answered, "the right cause")


@pytest.mark.parametrize("game", [games.NEVERBALL, games.MINETEST], ids=lambda game: game.name)
def test_a_game_is_told_of_a_hog_a_stopped_x_server_and_a_stalled_disk(rig, game):
    hog, display = disturbances.Hog(rig), disturbances.Display(rig)
    disk = disturbances.Disk(rig, game)
    with games.playing(rig, game, disk.prefix) as program:
        await_right_answer(rig, program, hog.burst, disturbances.HOG_NAME)
        await_right_answer(rig, program, display.stop)
        await_right_answer(rig, program, lambda seconds: disk.stall(program.pid, seconds))
    assert rig.report(program)["name"] == game.name


def test_an_sdl_game_on_wayland_is_told_of_a_stopped_compositor(rig):
    rig.env["XDG_RUNTIME_DIR"] = str(rig.directory)
    rig.start_display()
    weston = rig.start_weston(*games.WESTON_ON_X11)
    with games.playing(rig, games.SDL_ON_WAYLAND) as program:
        await_right_answer(rig, program, lambda seconds: disturbances.stop_display(weston, seconds))


@pytest.mark.parametrize("game, causes", [(games.GODOT, {"cpu", "compile"}),
                                          (games.LOVE, {"cpu", "sleep"})], ids=["godot", "love"])
def test_the_stalls_of_an_engines_script_get_their_causes(rig, game, causes):
    """The script's frame numbers differ from gfxmon's by a few, as engines present while they
    start, and as the probes may come late. The difference must be the same for both causes."""
    def is_answered():
        planted = re.findall(r"^planted (\w+) (\d+)$", games.output_of(rig, game), re.MULTILINE)
        answers = {stutter["frame"]: scoring.root_cause(stutter)
                   for stutter in rig.report(program)["stutters"]}
        return any({cause for cause, frame in planted if answers.get(int(frame) + lag) == cause}
                   == causes for lag in range(-30, 10))

    with games.playing(rig, game) as program:
        until(is_answered, f"stutters of {causes}")


@pytest.mark.slow
def test_the_rates_on_three_games(rig):
    folder = BUILD / "games"
    scores = scoring.score_games(capture for game in games.GAMES
                                 for capture in disturbances.record(rig, game, folder))
    scoring.print_tables(scores)
    score = scores["all"]
    print(*score.faults, sep="\n")

    assert [kind for kind in scoring.RIGHT_CAUSE if score.planted(kind) < len(games.GAMES)] == []
    assert score.unknown_stutters_percent <= scoring.UNKNOWN_STUTTERS_MOST
    assert score.unknown_time_percent <= scoring.UNKNOWN_TIME_MOST
    assert score.rate("right") >= scoring.RIGHT_LEAST
    assert score.rate("wrong") <= scoring.WRONG_MOST
