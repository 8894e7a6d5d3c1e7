"""Programs go by the names that people know, with the launchers that led to them."""
import sqlite3
import subprocess
from contextlib import closing

import pytest

from rig import assert_whole, counts

GAME = """import ctypes, sys
x11, glx = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libGLX.so.0")
x11.XOpenDisplay.restype = ctypes.c_void_p
display = ctypes.c_void_p(x11.XOpenDisplay(None))
x11.XSetErrorHandler(x11.XDefaultScreen)
glx.glXQueryExtensionsString(display, 0)
input("waiting\\n")
for _ in range(40):
    glx.glXSwapBuffers(display, 1)
"""


def script(rig, name, text):
    path = rig.directory / name
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("start", ["exec {}", "{} &", "setsid -f {}", "({} &) &"])
def test_a_launcher_that_execs_or_exits_leaves_the_game_its_own_name(idle, start):
    reaper = idle.start("python3", "-c", """import ctypes, os, subprocess
ctypes.CDLL(None).prctl(36, 1)
subprocess.run(input("waiting\\n"))
while True: os.wait()""", stderr=subprocess.DEVNULL).reach_wait()
    idle.start_daemon(tree=reaper.pid)
    inner = script(idle, "start.sh", "#!/bin/sh\n" + start.format("draw-glx open frames=45"))
    outer = script(idle, "store", f"#!/bin/sh\n{inner} &\n")
    reaper.communicate(f"{outer}\n".encode())

    report = idle.json("report", "last")
    assert_whole(report, ("glx", 45))
    assert report["name"] == "draw-glx"
    assert "store > start.sh" in idle.cli("report", "last")


def test_the_launchers_of_a_run_begin_below_it(manual):
    launcher = script(manual, "start.sh", "#!/bin/sh\nenv draw-glx open frames=5\n")
    assert manual.json("run", launcher)["launchers"] == ["start.sh", "env"]


def test_launchers_from_before_the_daemon_are_named_too(idle):
    launcher = idle.start(script(idle, "start.sh", "#!/bin/sh\ndraw-glx open wait\ntrue\n"))
    launcher.reach_wait()
    idle.start_daemon()
    assert idle.json("ps")[0]["launchers"][-1] == "start.sh"


@pytest.mark.parametrize("command", [["/usr/bin/python3", "-W", "ignore", "-u"], []])
def test_a_script_goes_by_its_own_name_and_not_its_interpreters(rig, command):
    game = script(rig, "a game with a long name.py", "#!/usr/bin/python3\n" + GAME)
    program = rig.start(*command, game, "level.dat").reach_wait()
    assert rig.programs()[program.pid]["name"] == game.name

    rig.cli("attach", game.name, "--background")
    program.resume().finish()
    assert counts(rig.json("report", game.name)) == [("glx", 40)]


@pytest.mark.parametrize("steps", ["name=MainThread", "exec /proc/self/exe"])
def test_a_program_goes_by_its_file_and_not_by_its_thread(rig, steps):
    program = rig.draw_as("pong", f"{steps} open frames=40 wait").reach_wait()
    assert rig.programs()[program.pid]["name"] == rig.report(program)["name"] == "pong"


def test_a_program_goes_by_the_link_that_was_executed(rig):
    (rig.directory / "openarena").symlink_to(rig.bin / "draw-glx")
    program = rig.start(rig.directory / "openarena", "open", "frames=40", "wait").reach_wait()
    assert rig.report(program)["name"] == "openarena"


@pytest.mark.parametrize("first_line", ["", "import os; os.chdir('pong')\n"])
def test_a_script_has_its_whole_path_in_the_capture(rig, first_line):
    (rig.home() / "pong").mkdir()
    (rig.home() / "pong/main.py").write_text(first_line + GAME)
    program = rig.start("/usr/bin/python3", "./pong/main.py").reach_wait()
    rig.cli("list")
    with closing(sqlite3.connect(rig.report(program.resume().finish())["path"])) as capture:
        info = dict(capture.execute("SELECT key, value FROM info"))
    assert (info["name"], info["program_path"]) == ("main.py", str(rig.home() / "pong/main.py"))
