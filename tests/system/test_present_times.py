"""The time inside the present call, against the times that a program takes around each call."""
import os
import shutil
import sqlite3
import statistics
from collections import namedtuple
from contextlib import closing

import pytest

from rig import changed_code, counts, every, some, until

ERROR_MAX_NS = 50_000

ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}
MANGOHUD = {"MANGOHUD": "1", "MANGOHUD_CONFIG": "no_display"}

# `took` is None if the call never returned. `measured` has a value or None for each of its frames.
Call = namedtuple("Call", "took measured")


def recorded(report):
    with closing(sqlite3.connect(report["path"])) as database:
        return database.execute("SELECT time_ns, in_present_ns FROM frames LEFT JOIN frame_values "
                                "USING (surface, time_ns) ORDER BY time_ns").fetchall()


def calls(program, report):
    """Gives the program's calls in the order of their start, each with what was recorded."""
    truth = sorted(tuple(map(int, line.split()[1:])) for line in program.lines
                   if line.startswith("call "))
    frames = recorded(report)
    found = []
    for (begin, end), (following, _) in zip(truth, truth[1:] + [(2 ** 63, 0)]):
        own = [(time, value) for time, value in frames if begin <= time < following]
        assert every(value is None or time < time + value <= end for time, value in own)
        found.append(Call(end - begin if end else None, [value for _, value in own]))
    return found


def play(rig, *command, **options):
    """Profiles a program from its first `wait`. At each later one, the breakpoints that its frames
    have asked for are set before it goes on, because `list` waits for the daemon's work."""
    words = " ".join(command).split()
    program = rig.start(*words, "wait", **options).reach_wait()
    capture = rig.json("attach", program.pid, "--background")
    for _ in range(words.count("wait")):
        program.step()
        rig.cli("list")
    program.resume().finish()
    report = rig.json("report", capture["id"])
    return calls(program, report), report, program


def assert_exact(found):
    assert every(None not in call.measured for call in found)
    assert statistics.median(call.took - value for call in found
                             for value in call.measured) < ERROR_MAX_NS


def note(report):
    with closing(sqlite3.connect(report["path"])) as database:
        return database.execute("SELECT message FROM notes WHERE code = ?",
                                ["NO_PRESENT_TIMES"]).fetchone()[0]


@pytest.mark.parametrize("command, env", [
    ("draw-glx open", {}),
    ("draw-egl open", {}),
    ("draw-egl wayland open interval=0 damage=KHR frames=1", {}),
    ("draw-vulkan open time-vulkan", {}),
    ("draw-vulkan open time-vulkan", MANGOHUD),
    ("draw-glx open", ZINK),
    ("draw-glx open hook", {"LD_PRELOAD": "libhook.so"}),
    pytest.param("draw-glx32 open", {}, marks=pytest.mark.slow),
    pytest.param("draw-vulkan32 open time-vulkan", {}, marks=pytest.mark.slow),
])
def test_each_frame_after_the_first_has_its_time(manual, command, env):
    found, report, _ = play(manual, command, "wait timed=1 wait timed=100",
                            env={"LD_LIBRARY_PATH": str(manual.bin), **env})
    assert found[0].measured == [None] and report["frames"] == 101
    assert_exact(found[1:])
    assert report["surfaces"][0]["in_present_ms"]["max"] == pytest.approx(
        max(call.measured[0] for call in found[1:]) / 1e6, abs=0.001)


def test_run_times_the_calls_too(manual):
    program = manual.start("gfxmon", "run", "draw-glx", "open", "wait", "timed=1", "wait",
                           "timed=30").reach_wait()
    manual.cli("list")
    program.step()
    manual.cli("list")
    assert_exact(calls(program.resume().finish(), manual.json("report", "last"))[1:])


def test_a_call_with_two_swapchains_gives_both_its_time(manual):
    found, _, _ = play(manual, "draw-vulkan open open time-vulkan wait together=1 wait together=30")
    assert_exact(found[1:])
    assert every(len(call.measured) == 2 and len(set(call.measured)) == 1 for call in found)


def test_three_call_sites_take_turns(manual):
    found, _, _ = play(manual, "draw-glx open sites=3 wait timed=3 wait timed=30")
    assert_exact(found[3:])


def test_another_thread_takes_over_a_call_site(manual):
    found, _, _ = play(manual, "draw-glx open wait timed=1 wait timed=20",
                       "leave-after=1000 timed=1 wait timed=20")
    assert_exact(found[1:21] + found[22:])


def test_a_fourth_site_takes_the_place_of_one_that_has_fallen_out_of_use(manual):
    found, _, program = play(manual, "draw-glx open sites=4 wait timed=4 wait timed=4 registers",
                             "release nap=1100 sites=1 first-site=3 timed=1 wait timed=20")
    assert "registers 1" in program.lines
    assert_exact(found[9:])


def test_a_program_that_switches_stacks_inside_the_call_gets_no_false_time(manual):
    found, _, _ = play(manual, "draw-egl open wait timed=1 wait coroutines=60")
    assert len(found) == 121
    assert_exact(some(call for call in found if call.measured != [None]))
    assert sum(call.measured != [None] for call in found) >= 80


def test_a_call_that_never_returns_has_no_time(manual):
    found, report, _ = play(manual, "draw-egl open wait timed=1 wait abandon=40")
    assert [call.measured for call in found if not call.took] == [[None]] * 20
    assert_exact([call for call in found[1:] if call.took])


def test_a_false_return_address_changes_nothing(manual):
    program = manual.draw("egl", "open wait forge=2 wait forge=20 timed=1 wait timed=20 wait "
                          "exit-inside").reach_wait()
    capture = manual.json("attach", program.pid, "--background")
    for _ in range(3):
        program.step()
        manual.cli("list")
    assert changed_code(program.pid) & {"libEGL", "draw-egl"} == {"libEGL"}
    program.resume().finish()
    report = manual.json("report", capture["id"])
    assert [value is not None for _, value in recorded(report)] == \
        [False] * 67 + [True] * 20 + [False]


def test_a_few_other_calls_from_the_same_site_do_not_disturb(manual):
    found, _, _ = play(manual, "draw-glx open strays=5 wait timed=1 wait timed=50")
    assert_exact(found[1:])


def test_a_site_that_runs_all_the_time_loses_its_breakpoint(manual):
    program = manual.draw("glx", "open wait timed=1 wait strays=20000 timed=1 wait registers "
                          "timed=5").reach_wait()
    capture = manual.json("attach", program.pid, "--background")
    for _ in range(2):
        program.step()
        manual.cli("list")
    assert "registers 4" in program.resume().finish().lines
    report = manual.json("report", capture["id"])
    assert [value is not None for _, value in recorded(report)] == [False, True] + [False] * 5
    assert "would slow the program" in note(report)


def test_detaching_gives_the_debug_registers_back(manual):
    program = manual.draw("glx", "open wait timed=1 wait registers release repeat").reach_wait()
    manual.cli("attach", program.pid, "--background")
    program.step()
    manual.cli("list")
    assert program.step().lines[-1] == "registers 3"
    manual.cli("detach", program.pid)
    until(lambda: program.step().lines[-1] == "registers 4", "the breakpoint to go")


@pytest.mark.parametrize("steps, words", [
    ("registers wait timed=1 wait timed=5", "uses all hardware breakpoints"),
    ("wait relay=5", "an earlier one from the same thread"),
])
def test_the_report_says_why_there_is_no_time(manual, steps, words):
    _, report, _ = play(manual, "draw-glx open", steps)
    surface, = report["surfaces"]
    assert surface["in_present_ms"] is None
    assert words in surface["unknown"]["in_present_ms"]["message"]


def test_auto_detect_takes_no_debug_register(rig):
    program = rig.draw("glx", "open timed=40 wait timed=40 registers").reach_wait()
    rig.cli("list")
    assert "registers 4" in program.resume().finish().lines
    report = rig.report(program)
    assert counts(report) == [("glx", 80)] and report["surfaces"][0]["in_present_ms"] is None


def like_wine(rig, is_32bit=False):
    """The variables that give a program an idle library with the name of Wine's."""
    library = f"/usr/lib/{'i386' if is_32bit else 'x86_64'}-linux-gnu/libutil.so.1"
    return {"LD_PRELOAD": str(shutil.copy(library, rig.directory / "ntdll.so"))}


@pytest.mark.parametrize("command", [
    "draw-glx open",
    "draw-vulkan open time-vulkan",
    pytest.param("draw-glx32 open", marks=pytest.mark.slow),
    pytest.param("draw-vulkan32 open time-vulkan", marks=pytest.mark.slow),
])
def test_under_wine_probes_do_the_work_of_the_debug_registers(manual, command):
    found, _, program = play(manual, command, "sites=2 wait timed=2 wait timed=20 registers",
                             env=like_wine(manual, is_32bit="32" in command))
    assert "registers 4" in program.lines
    assert_exact(found[2:])


def test_under_wine_the_probe_outlives_the_main_thread_without_multi_links(idle):
    idle.start_daemon("[Detect]\nAuto=no\n",
                      env={"LD_PRELOAD": str(idle.bin / "libno_multi_links.so")})
    program = idle.draw("glx", "open wait timed=1 wait leave wait timed=1 wait timed=20",
                        env=like_wine(idle)).reach_wait()
    capture = idle.json("attach", program.pid, "--background")
    program.step()
    idle.cli("list")
    program.step()
    until(lambda: not os.path.exists(f"/proc/{program.pid}/exe"), "the main thread's end")
    idle.cli("list")
    program.step()
    idle.cli("list")
    assert_exact(calls(program.resume().finish(), idle.json("report", capture["id"]))[2:])


def test_under_wine_calls_that_are_left_midway_get_no_false_time(manual):
    found, _, _ = play(manual, "draw-egl open wait timed=1 wait abandon=40", env=like_wine(manual))
    assert [call.measured for call in found if not call.took] == [[None]] * 20
    assert_exact([call for call in found[1:] if call.took])


def test_under_wine_a_false_return_address_gets_no_probe(manual):
    program = manual.draw("egl", "open wait forge=2 wait", env=like_wine(manual)).reach_wait()
    capture = manual.json("attach", program.pid, "--background")
    program.step()
    manual.cli("list")
    assert changed_code(program.pid) & {"libEGL", "draw-egl"} == {"libEGL"}
    program.resume().finish()
    assert "would not be safe" in note(manual.json("report", capture["id"]))


@pytest.mark.parametrize("is_crowded", [False, True])
def test_under_wine_the_probe_goes_at_a_detach_or_if_its_site_runs_all_the_time(manual, is_crowded):
    program = manual.draw("glx", f"open wait timed=1 wait strays={20000 * is_crowded} timed=1 wait",
                          env=like_wine(manual)).reach_wait()
    capture = manual.json("attach", program.pid, "--background")
    program.step()
    manual.cli("list")
    assert "draw-glx" in changed_code(program.pid)
    program.step()
    if not is_crowded:
        manual.cli("detach", program.pid)
    until(lambda: "draw-glx" not in changed_code(program.pid), "the probe to go")
    manual.cli("list")
    program.resume().finish()
    assert ("would slow the program" in note(manual.json("report", capture["id"]))) == is_crowded


@pytest.mark.slow
@pytest.mark.parametrize("command", ["attach", "run"])
def test_a_windows_program_has_its_times_and_its_debug_registers(manual, wine, command):
    """SwapBuffers() does some work of its own around the call that is timed."""
    game = ["wine", manual.bin / "game.exe", "timed", 100]
    program = manual.start(*["gfxmon", "run"] * (command == "run"), *game, env=wine).reach_wait()
    if command == "attach":
        manual.cli("attach", "game.exe", "--background")
    manual.cli("list")
    program.step()
    manual.cli("list")
    assert "watchpoints 4" in program.resume().finish().lines

    took = [int(line.split()[1]) for line in program.lines if line.startswith("took ")]
    measured = [value for _, value in recorded(manual.json("report", "game.exe"))]
    assert len(measured) == len(took) == 101 and None not in measured[1:]
    errors = [whole - value for whole, value in zip(took[1:], measured[1:])]
    assert min(errors) > 0 and statistics.median(errors) < ERROR_MAX_NS
