"""Runs each file in screen/ inside a guest that has a screen. A line such as "# in-guest: --virgl"
in that file gives the guest's options."""
import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent


@pytest.mark.parametrize("file", sorted(HERE.glob("screen/test_*.py")), ids=lambda file: file.name)
def test_in_a_guest_with_a_screen(file):
    options = " ".join(re.findall("^# in-guest: (.*)", file.read_text(), re.MULTILINE)).split()
    subprocess.run(["timeout", "3600", HERE / "in-guest", *options, "python3", "-m", "pytest",
                    "--color=no", file], check=True)
