"""python3 -m seeds TARGET DIRECTORY writes that target's seeds."""
import importlib
import sys
from pathlib import Path

target, directory = sys.argv[1:]
for name, content in importlib.import_module(f"seeds.{target}").seeds().items():
    Path(directory, name).write_bytes(content)
