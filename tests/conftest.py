"""The fixtures of all tests, and the rules that sort the tests into tiers.

A test is quick if it needs no root, daemon or display: it lies in unit/ or quick/, or it uses the
fixture `gfxmon`. Every other test starts from the fixture `machine`, or needs tools of its own.
"""
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

pytest.register_assert_rewrite("desktop", "engine", "rig")

from isolation import hide_installed_gfxmon, hide_other_drivers  # noqa: E402
from rig import CODES_SEEN, Rig  # noqa: E402
from runs import Runs  # noqa: E402

OUTCOMES = pytest.StashKey()

# tests/run starts pytest several times, and adds up what each leaves in this directory.
TALLY = os.environ.get("GFXMON_TALLY")


@pytest.fixture(scope="session")
def command_only():
    with Rig(programs=["gfxmon", "gfxmon-symbolize"]) as rig:
        yield rig


@pytest.fixture
def gfxmon(command_only):
    """The command alone, with an empty home and no bus."""
    with Rig(command_only) as rig:
        yield rig


@pytest.fixture(scope="session")
def machine():
    """What the system tests share: the programs, an X display and a Wayland compositor."""
    assert os.geteuid() == 0, "probes need root: use `make test`"
    hide_other_drivers()
    with Rig() as rig:
        rig.start_display()
        rig.start_weston()
        rig.env["HEAD_START_MS"] = "400"  # See workloads/head-start.h.
        yield rig


@pytest.fixture(scope="session")
def known_offsets(machine):
    """What a daemon remembers once it has seen each driver."""
    with Rig(machine) as rig:
        rig.start_bus()
        rig.start_daemon()
        for api in ("glx", "egl", "vulkan"):
            program = rig.draw(api, "open wait").reach_wait()
            rig.cli("attach", program.pid, "--background")
            program.finish()
        rig.stop_daemon()
        return shutil.copytree(rig.state / "offsets/0", machine.directory / "offsets")


@pytest.fixture(scope="module")
def desktop(machine):
    """A desktop session. It ends with its module, or its window manager would show up in other
    tests' lists of programs."""
    from desktop import Desktop  # The quick tests do without its D-Bus bindings.

    with Rig(machine) as rig, closing(Desktop(rig)) as desktop:
        yield desktop


@pytest.fixture
def fresh(machine, request):
    """A bus, and a machine on which gfxmond has never run; on the desktop if one is used."""
    on_desktop = "desktop" in request.fixturenames
    with Rig(request.getfixturevalue("desktop").rig if on_desktop else machine) as rig:
        if runs_alone(request.node):
            del rig.env["HEAD_START_MS"]
        rig.start_bus()
        yield rig


@pytest.fixture
def idle(fresh, known_offsets):
    """A bus without a daemon, on a machine whose drivers gfxmond has seen before."""
    for uid in (0, 1, 65534):
        shutil.copytree(known_offsets, fresh.state / f"offsets/{uid}")
    return fresh


@pytest.fixture
def rig(idle):
    """A daemon with auto-detect on."""
    idle.start_daemon()
    return idle


@pytest.fixture
def manual(idle):
    """A daemon with auto-detect off."""
    idle.start_daemon("[Detect]\nAuto=no\n")
    return idle


@pytest.fixture
def runs(request):
    """Synthetic runs, for the test's `gfxmon` or else for its daemon."""
    return Runs(request.getfixturevalue("gfxmon" if "gfxmon" in request.fixturenames else "manual"))


@pytest.fixture(scope="session")
def wine(machine):
    """The variables for a Wine prefix that is ready, and whose server ends with the tests."""
    env = {"WINEPREFIX": str(machine.directory / "wine"), "WINEDEBUG": "-all",
           "WINEDLLOVERRIDES": "mscoree,mshtml="}
    os.mkdir(env["WINEPREFIX"])
    server = machine.start("wineserver", "--foreground", "--persistent", env=env)
    assert machine.start("wineboot", env=env, stderr=subprocess.DEVNULL).wait(600) == 0
    yield env
    machine.start("wineserver", "--kill", env=env).finish()
    server.wait()


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--last", action="store_true",
                     help="run the tests marked last, as the tally has the rest of the suite")
    parser.addoption("--phase", choices=["together", "alone"],
                     help="run only the tests that can share the machine, or only the others")


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        hide_installed_gfxmon()
    if TALLY and Path(TALLY, "codes").exists():
        CODES_SEEN.update(Path(TALLY, "codes").read_text().split())


def pytest_itemcollected(item):
    if item.path.parent.name in ("unit", "quick") or "gfxmon" in item.fixturenames:
        assert "machine" not in item.fixturenames, f"{item.nodeid} is quick, but needs root"
        item.add_marker("quick")


def runs_alone(item):
    return any(map(item.get_closest_marker, ("alone", "first_sight", "slow", "last")))


def is_wanted(config, item):
    marks = {mark.name for mark in item.iter_markers()}
    is_whole_suite = config.args == ["tests"] and not config.option.keyword
    phase = "alone" if runs_alone(item) else "together"
    return (config.option.phase in (None, phase) and ("slow" not in marks or config.option.slow)
            and ("last" not in marks or is_whole_suite or config.option.last))


def pytest_collection_modifyitems(config, items):
    """The desktop's files take longest, so they go first, and no worker is left with one at the
    end."""
    long_files = {item.path for item in items if "desktop" in item.fixturenames}
    items[:] = sorted((item for item in items if is_wanted(config, item)),
                      key=lambda item: (bool(item.get_closest_marker("last")),
                                        item.path not in long_files))


def pytest_terminal_summary(terminalreporter, config):
    """A test that was skipped could not run, and counts as failed."""
    def tests(*kinds):
        return {report.nodeid for kind in kinds for report in terminalreporter.stats.get(kind, [])}

    failed = tests("failed", "error", "skipped")
    config.stash[OUTCOMES] = len(tests("passed") - failed), len(failed)


def add_to_tally(name, *words):
    with open(Path(TALLY, name), "a") as file:
        file.write(" ".join(map(str, words)) + "\n")


def pytest_sessionfinish():
    if TALLY:
        add_to_tally("codes", *CODES_SEEN)


def pytest_unconfigure(config):
    if OUTCOMES not in config.stash or hasattr(config, "workerinput"):
        return
    if TALLY:
        add_to_tally("outcomes", *config.stash[OUTCOMES])
    else:
        print("%d passed, %d failed" % config.stash[OUTCOMES])
