"""Each fuzz target reads its seeds, and a fixed series of damaged copies of them."""
import subprocess
from pathlib import Path

import pytest

from rig import BUILD

FUZZ = Path(__file__).parents[1] / "fuzz"
TARGETS = sorted(file.stem.removeprefix("fuzz-") for file in FUZZ.glob("fuzz-*.c"))

# For about two seconds each under the sanitizers.
ROUNDS = {"capture": 250, "elf": 3000, "jvm": 2000, "log": 1000, "pointers": 5000, "recorder": 250,
          "mono": 2000, "mono-library": 2000, "title": 1500, "windows": 3000, "lua": 3000,
          "mono-image": 2000, "python": 2000}


def read(target, rounds, files, directory):
    """Gives how many of the files, and of their damaged copies, were read to the bottom."""
    result = subprocess.run([BUILD / "tests" / f"fuzz-{target}", str(rounds), *files],
                            cwd=directory, capture_output=True, text=True, errors="replace",
                            check=False)
    assert result.returncode == 0, f"{result.stderr}\nThe input is {directory}/last-input"
    return tuple(map(int, result.stdout.split()))


@pytest.mark.parametrize("target", TARGETS)
def test_a_reader_keeps_its_promises_on_damaged_input(target, tmp_path):
    seeds = sorted((BUILD / "seeds" / target).iterdir())

    whole, damaged = read(target, ROUNDS[target], seeds, tmp_path)

    assert whole == len(seeds), "a seed no longer leads into the reader"
    assert ROUNDS[target] / 20 < damaged < ROUNDS[target], "the damage is too much, or none"
