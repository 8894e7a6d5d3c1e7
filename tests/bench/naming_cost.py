"""How many stalls that are planted in stripped and scripted games get their function's name."""
from bench import Figures, run

from planted import GAMES, NAMED_LEAST, WRONG_MOST, play_and_score
from rig import Rig, some

ROUNDS = 20


def main(figures: Figures, rig: Rig) -> None:
    for game in some(GAMES):
        naming = play_and_score(game, rig, ROUNDS)
        figures.add(f"{game}: of {naming.outcomes.total()} stalls, named",
                    [naming.percent("named")], None, "%", 1, least=NAMED_LEAST)
        figures.add("  wrong", [naming.percent("wrong")], WRONG_MOST, "%", 1)
        for fault in naming.faults:
            print("   ", fault)


if __name__ == "__main__":
    run(main, f"Names: {ROUNDS} stalls of each kind")
