"""Runs each file in sid/ inside the Debian sid root, which has current Mesa, Wine and DXVK."""
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent


@pytest.mark.parametrize("file", sorted(HERE.glob("sid/test_*.py")), ids=lambda file: file.name)
def test_in_debian_sid(file):
    subprocess.run(["timeout", "3600", HERE / "in-sid", "python3", "-m", "pytest", "--slow",
                    "--color=no", file], check=True)
