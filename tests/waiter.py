"""Plays the workload `waiter`, whose plants are named after the function that has the stall."""
from engine import by_plant, chain, usual
from rig import Rig, some

Chain = tuple[tuple[str, str | None], ...]


def usual_chains(rig: Rig, plants: list[str],
                 env: dict[str, str] | None = None) -> dict[str, Chain]:
    """Gives each plant's most frequent chain. A busy machine can rob any stall of its evidence, or
    of its CPU, so a chain that ends in waiting for a CPU counts only if there is no other."""
    program = rig.start("waiter", 4, *plants, env=env).finish()
    found, chains = by_plant(program, rig.report(program)), {}
    for plant in plants:
        seen = some(each for each in found[plant] if each["stack"])
        undisturbed = [each for each in seen if chain(each)[-1][0] != "scheduling"]
        chains[plant] = usual(undisturbed or seen, lambda each: tuple(chain(each)))
    return chains
