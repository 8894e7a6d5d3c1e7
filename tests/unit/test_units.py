"""Runs each cmocka test in this folder as a test of its own."""
import re
import subprocess
from pathlib import Path

import pytest

from rig import BUILD

TESTS = [(file.stem, name) for file in sorted(Path(__file__).parent.glob("test-*.c"))
         for name in re.findall(r"^static void (\w+)\(\s*void \*\*state\)", file.read_text(), re.M)]


@pytest.mark.parametrize("program, name", TESTS)
def test_unit(program, name, tmp_path):
    result = subprocess.run([BUILD / "tests" / program, name], cwd=tmp_path, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    assert result.returncode == 0 and f"OK ] {name}\n" in result.stdout, result.stdout
