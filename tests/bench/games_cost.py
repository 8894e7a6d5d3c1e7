"""How often auto-detect explains the stutters of real games, and the disturbances planted in them.

The captures stay in the build directory, for tests/scoring.py.
"""
from bench import Figures, run

import scoring
from disturbances import record
from games import GAMES, Game
from rig import BUILD, Rig


def measure(rig: Rig, games: tuple[Game, ...]) -> scoring.Score:
    scores = scoring.score_games(capture for game in games
                                 for capture in record(rig, game, BUILD / "games"))
    scoring.print_tables(scores)
    print()
    return scores["all"]


def main(figures: Figures, rig: Rig) -> None:
    score = measure(rig, GAMES)
    figures.add(f"of {score.stutters} stutters, unknown", [score.unknown_stutters_percent],
                scoring.UNKNOWN_STUTTERS_MOST, "%", 1)
    figures.add("of their lost time, unknown", [score.unknown_time_percent],
                scoring.UNKNOWN_TIME_MOST, "%", 1)
    figures.add(f"of {score.planted()} planted disturbances, right", [score.rate("right")], None,
                "%", 1, least=scoring.RIGHT_LEAST)
    figures.add("  wrong", [score.rate("wrong")], scoring.WRONG_MOST, "%", 1)


if __name__ == "__main__":
    run(main, "Real games")
