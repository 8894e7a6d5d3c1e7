from itertools import count

import pytest


@pytest.fixture
def save(gfxmon):
    """A function that writes a synthetic capture to a new file, and gives its path."""
    numbers = count()
    return lambda capture: capture.save(gfxmon.directory / f"capture-{next(numbers)}.gfxmon")


@pytest.fixture
def report(gfxmon, save):
    """A function that gives `gfxmon report --json` of a synthetic capture."""
    return lambda capture, *options: gfxmon.json("report", save(capture), *options)
