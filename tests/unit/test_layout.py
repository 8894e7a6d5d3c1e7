"""The folders' includes point one way, and keep root's code, the helpers and the agent apart.
docs/architecture.md has the picture."""
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ("include", "daemon/common", "daemon/protocol")
READERS_OF_USERS_FILES = ("daemon/common/binary", "daemon/common/capture")


def folder_includes():
    """For each of the product's folders, the other folders that its files include."""
    graph = {}
    for top in ("agent", "bpf", "daemon", "include"):
        for source in (ROOT / top).rglob("*.[ch]"):
            folder = str(source.parent.relative_to(ROOT))
            included = re.findall(r'^#include "([^"]+)/[^/"]+"', source.read_text(), re.MULTILINE)
            graph.setdefault(folder, set()).update(set(included) - {folder})
    return graph


GRAPH = folder_includes()


def is_within(folder, *parents):
    return any(f"{folder}/".startswith(f"{parent}/") for parent in parents)


def test_no_folders_include_each_other_in_a_circle():
    order = list(graphlib.TopologicalSorter(GRAPH).static_order())
    assert order.index("daemon/base") < order.index("daemon/monitor") < order.index("daemon")


@pytest.mark.parametrize("part, allowed", [
    ("agent", SHARED),
    ("bpf", ("include",)),
    ("daemon/common", SHARED),
    ("daemon/protocol", (*SHARED, "daemon/apis")),
    ("daemon/helpers/gpu", SHARED),
    ("daemon/helpers/inspect", (*SHARED, "daemon/apis")),
    ("daemon/helpers/record", (*SHARED, "daemon/apis")),
    ("daemon/helpers/unwind", SHARED),
    ("daemon/helpers/x11", SHARED),
    ("daemon/shims", ("include", "daemon/common")),
])
def test_what_does_not_run_as_root_includes_none_of_roots_code(part, allowed):
    used = {other for folder in GRAPH if is_within(folder, part) for other in GRAPH[folder]}
    assert used
    assert {other for other in used if not is_within(other, part, *allowed)} == set()


def test_root_includes_no_helper_and_no_reader_of_users_files():
    reached, waiting = set(), ["daemon"]
    while waiting:
        folder = waiting.pop()
        waiting += GRAPH[folder] - reached
        reached |= GRAPH[folder]
    assert "daemon/attach" in reached
    assert {folder for folder in reached if is_within(
        folder, "agent", "daemon/helpers", "daemon/shims", *READERS_OF_USERS_FILES)} == set()


@pytest.mark.parametrize("folder", ["agent/analysis", "agent/capture", "agent/history",
                                    "agent/report"])
def test_reading_and_judging_a_capture_never_reaches_the_bus(folder):
    assert "agent/client" not in GRAPH[folder]
