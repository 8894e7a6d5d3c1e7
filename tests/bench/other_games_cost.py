"""The same scores as in games_cost.py, on games that no rule was made for. They have no target."""
from bench import run
from games_cost import measure

from games import HELD_OUT_GAMES

if __name__ == "__main__":
    run(lambda _, rig: measure(rig, HELD_OUT_GAMES), "Real games that are held out")
