"""gfxmon-agent, with a real panel and a real notification server."""
import html
import re
import shutil
import signal
import struct
import subprocess

import dbus
import pytest

from desktop import Dunst
from rig import SOURCE, changed_code, stopped, until

AGENT = "org.gfxmon.Agent"


@pytest.fixture
def agent(desktop, rig):
    yield desktop.start_agent(rig)
    desktop.close_window()


@pytest.fixture
def dunst(desktop, fresh):
    return Dunst(desktop, fresh)


def item(desktop, name):
    return desktop.session.call_blocking(AGENT, "/StatusNotifierItem", dbus.PROPERTIES_IFACE, "Get",
                                         "ss", ["org.kde.StatusNotifierItem", name])


def await_icon(desktop, state):
    until(lambda: item(desktop, "IconName") == f"gfxmon-{state}", f"the icon to be {state}")
    assert "<svg" in open(f"{item(desktop, 'IconThemePath')}/gfxmon-{state}.svg").read()


def tray_button(desktop):
    """The tray shows nothing of itself but its place, and has this one icon."""
    return until(lambda: next((node for node, role, _ in desktop.widgets("xfce4-panel")
                               if role == "filler"), None), "the tray")


def entries(desktop):
    layout = desktop.session.call_blocking(AGENT, "/MenuBar", "com.canonical.dbusmenu", "GetLayout",
                                           "iias", [0, -1, []])[1]
    return [entry["label"].replace("__", "_") for _, entry, _ in layout[2] if entry["label"]]


def open_menu(desktop):
    """Opens the menu, and gives its left, top, width and height. Until the icon is in the tray, a
    click opens a smaller menu."""
    def attempt():
        desktop.run("xdotool", "key", "Escape", "mousemove", *tray_button(desktop).centre(),
                    "click", 3, "sleep", 0.6)
        text = desktop.run("xdotool", "search", "--onlyvisible", "--name", "wrapper",
                           "getwindowgeometry", "%@", check=False)
        boxes = [[int(number) for number in box] for box in
                 re.findall(r"Position: (\d+),(\d+).*\n.*Geometry: (\d+)x(\d+)", text)]
        return next((box for box in boxes if box[3] > 20 * len(entries(desktop))), None)
    return until(attempt, "the menu")


def choose(desktop, label):
    until(lambda: label in entries(desktop), label)
    left, top, _, height = open_menu(desktop)
    place = (entries(desktop).index(label) + 0.5) / len(entries(desktop))
    desktop.run("xdotool", "mousemove", left + 50, top + round(place * height), "sleep", 0.2,
                "click", 1)


def game(rig, name, steps):
    return rig.start(shutil.copy(rig.bin / "draw-glx", rig.directory / name), *steps.split())


def give_build_id(program, digits):
    note = program.with_name("note")
    note.write_bytes(struct.pack("III4s", 4, len(digits) // 2, 3, b"GNU") + bytes.fromhex(digits))
    subprocess.check_call(["objcopy", "--update-section", f".note.gnu.build-id={note}", program])


def test_vkcube_is_announced_shown_and_summed_up(desktop, rig, agent, dunst):
    await_icon(desktop, "idle")
    cube = rig.start("vkcube", "--width", 64, "--height", 48)
    begun = dunst.find("Recording vkcube")
    assert (begun["urgency"], begun["transient"]) == ("LOW", "1")
    await_icon(desktop, "recording")
    assert re.fullmatch(r"vkcube: \d+ fps", item(desktop, "ToolTip")[3])

    cube.terminate()
    body = dunst.find("vkcube ended")["body"]
    opening = rig.report(cube)["opening"]
    assert html.unescape(body).splitlines() == [opening[key] for key in ("ran", "cost", "advice")]
    assert len(dunst.notifications()) == 2
    await_icon(desktop, "idle")


def test_a_computing_program_is_shown_with_its_launches(desktop, rig, agent):
    program = rig.start("compute-opencl", "open", "wait", "scale=7", "wait").reach_wait()
    until(lambda: program.pid in rig.programs(), "auto-detect")
    rig.cli("list")
    program.step()
    await_icon(desktop, "recording")
    until(lambda: item(desktop, "ToolTip")[3] == "compute-opencl: 7 launches", "the tooltip")
    assert {"compute-opencl: 7 launches", "Stop recording compute-opencl"} <= set(entries(desktop))


@pytest.mark.alone
def test_the_summary_has_the_reports_three_lines(desktop, rig, agent, dunst):
    program = rig.draw("glx", "open plant=lock,lock,sleep stall=80 play=180").finish()
    opening = rig.report(program)["opening"]
    assert html.unescape(dunst.find("draw-glx ended")["body"]).splitlines() == [
        opening[line] for line in ("ran", "cost", "advice")]
    assert opening["cost"].startswith("It lost the most time to ")


def test_the_summary_says_that_a_program_crashed(desktop, rig, agent, dunst):
    rig.draw("glx", "open frames=40 signal=11").finish(status=-signal.SIGSEGV)
    assert dunst.find("draw-glx crashed")["body"].splitlines()[0].endswith(
        "Then it crashed with signal 11 (SIGSEGV).")


def test_a_slower_build_is_told_for_its_first_three_runs(desktop, rig, agent, dunst):
    program = shutil.copy(rig.bin / "draw-glx", rig.directory / "-<b>game")

    def play(pace_us):
        """The last line of what is told of its end."""
        dunst.text = ""
        rig.start(program, "open=16x16", f"pace={pace_us}", "frames=110").finish()
        body = dunst.find("-<b>game ended|. programs ended")["body"]
        return html.unescape(body).splitlines()[-1]

    for _ in range(3):
        assert "slower" not in play(500)
    give_build_id(program, "ab" * 20)
    told = [play(15000) for _ in range(4)]
    regressions = [run["regression"] for run in rig.json("history", "--", "-<b>game")[3:]]
    assert [each["runs"] for each in regressions] == [1, 2, 3, 4]
    assert told[:3] == [each["message"] for each in regressions[:3]] and "slower" not in told[3]
    assert re.fullmatch(r"-<b>game has run \d+% slower since the program's build .*abababab.*",
                        told[0])


def test_the_end_is_told_even_if_the_history_is_damaged(desktop, rig, agent, dunst):
    (rig.state / "captures/0").mkdir(parents=True, exist_ok=True)
    (rig.state / "captures/0/history.db").write_text("This is no database. " * 100)
    rig.draw("glx", "open frames=40").finish()
    assert dunst.find("draw-glx ended")["body"].startswith("It ran at ")
    rig.refusal("HISTORY_UNUSABLE", "history")


def test_open_report_opens_it(desktop, rig, agent, dunst):
    rig.draw("glx", "open frames=150").finish()
    assert "Open report" in dunst.find("draw-glx ended")["actions"]
    dunst.act()
    desktop.find("150 frames in .*")


def test_never_for_this_program_ignores_that_very_name(desktop, rig, agent, dunst):
    program = game(rig, "<b>a&b*", "open pace=10000 frames=100000")
    begun = dunst.find(re.escape("Recording <b>a&b*"))
    assert "&lt;b&gt;a&amp;b*" in begun["formatted"]
    until(lambda: "&lt;b&gt;a&amp;b*: " in item(desktop, "ToolTip")[3], "the tooltip")

    dunst.act()
    until(lambda: not changed_code(program.pid), "the probes to go")
    other = game(rig, "<b>a&bc", "open frames=40").finish()
    assert rig.report(other)["frames"] == 40


@pytest.mark.parametrize("markup, shown", [("full", "&lt;i&gt;x&lt;/i&gt;"), ("no", "<i>x</i>")])
def test_a_failure_has_its_reason_and_fix_as_text(desktop, rig, agent, markup, shown):
    dunst = Dunst(desktop, rig, markup)
    rig.refusal("NAME_NOT_FOUND", "attach", "<i>x</i>")
    body = dunst.find("Could not record the program")["body"]
    assert shown in body and "Check the spelling" in body
    await_icon(desktop, "failed")

    dunst.act()
    desktop.find('None of your processes has this name: "<i>x</i>".')
    await_icon(desktop, "idle")


def test_a_burst_becomes_one_notification(desktop, rig, agent, dunst):
    with stopped(agent.pid):
        for pid in range(4194300, 4194305):
            rig.refusal("NO_SUCH_PROCESS", "attach", pid)
    body = dunst.find("Recording failed 5 times")["body"]
    assert "4194300" in body and "4194303" in body
    assert len({each["id"] for each in dunst.notifications()}) == 1


def test_a_daemon_that_dies_while_it_records_is_announced(desktop, rig, agent, dunst):
    await_icon(desktop, "idle")
    rig.draw("glx", "open frames=40 wait")
    await_icon(desktop, "recording")
    until(lambda: rig.json("list"), "the capture")
    rig.daemon.kill()
    rig.daemon.wait()
    assert "ended abruptly" in dunst.find("Recording has stopped")["body"]


def test_a_kind_that_is_turned_off_is_not_shown(desktop, rig, agent, dunst):
    (rig.home() / ".config/gfxmon").mkdir(parents=True)
    (rig.home() / ".config/gfxmon/agent.conf").write_bytes(b"[notifications]\r\nFAILED = off\r\n")
    rig.refusal("NO_SUCH_PROCESS", "attach", 4194304)
    rig.draw("glx", "open frames=40").finish()
    dunst.find("draw-glx ended")
    assert len(dunst.notifications()) == 1


def test_a_server_without_bodies_or_buttons_gets_neither(desktop, rig, agent):
    server = desktop.start_owner(rig, "org.freedesktop.Notifications", "/usr/bin/python3", "-u",
                                 SOURCE / "tests/workloads/plain_notifications.py")
    rig.refusal("NO_SUCH_PROCESS", "attach", 4194304)
    assert re.fullmatch(r"Could not record the program. No process has .*\|\|0\n",
                        server.read_line())


def test_the_menu_leads_to_about_toggles_auto_detect_stops_and_quits(desktop, rig, agent):
    desktop.start_tray(rig)
    choose(desktop, "About")
    desktop.find("Distribution")

    program = game(rig, "my_game", "open pace=10000 frames=100000")
    choose(desktop, "Stop recording my_game")
    until(lambda: "DETACHED" in rig.codes(program.pid), "the detach")

    for on in (False, True):
        choose(desktop, "Auto-detect")
        until(lambda: rig.json("auto")["auto"] == on, "the switch")
    choose(desktop, "Quit")
    until(lambda: agent.poll() == 0, "the agent to end")


def test_attach_from_the_menu_and_the_picker(desktop, manual):
    desktop.start_agent(manual)
    desktop.start_tray(manual)
    window = desktop.start_window(manual)
    program = game(manual, "pickme", "open wait frames=9").reach_wait()
    choose(desktop, "Attach to…")
    desktop.await_focus("Attach to a program")
    desktop.find(f"pid {program.pid}, .*")
    desktop.type("PICKM")
    desktop.keys("Return")

    desktop.find("Waiting for its first frame.")
    manual.await_code(program.pid, "ATTACHED")
    assert manual.report(program.resume().finish())["frames"] == 9 and window.poll() is None


def test_a_click_on_the_icon_shows_the_graph(desktop, rig, agent):
    desktop.start_tray(rig)
    rig.draw("glx", "open pace=10000 frames=100000")
    until(lambda: desktop.click(tray_button(desktop)) or desktop.run("xdotool", "sleep", 0.5)
          or desktop.session.name_has_owner("org.gfxmon.Panel"), "the window")
    desktop.find("Graph of frame times")
    desktop.find(r"\d+ fps")


def test_everything_else_may_come_late_and_restart(desktop, idle):
    agent = desktop.start_agent(idle)
    await_icon(desktop, "offline")
    for _ in range(2):
        idle.start_daemon()
        await_icon(desktop, "idle")
        idle.refusal("NO_SUCH_PROCESS", "attach", 4194304)
        await_icon(desktop, "failed")

        dunst, tray = Dunst(desktop, idle), desktop.start_tray(idle)
        dunst.find("Could not record the program|Recording failed 2 times")
        open_menu(desktop)
        desktop.keys("Escape")
        for program in (dunst.process, tray):
            program.terminate()
            program.wait()
        idle.stop_daemon()
        await_icon(desktop, "offline")

    idle.bus.terminate()
    idle.bus.wait()
    idle.start_bus()
    idle.start_daemon()
    await_icon(desktop, "idle")
    assert agent.poll() is None


def test_a_daemon_or_a_server_that_hangs_does_not_hold_up_the_icon(desktop, rig, agent, dunst):
    await_icon(desktop, "idle")
    with stopped(dunst.process.pid):
        rig.draw("glx", "open frames=40").finish()
        rig.refusal("NO_SUCH_PROCESS", "attach", 4194304)
        with stopped(rig.daemon.pid):
            for _ in range(100):
                desktop.session.call_blocking(AGENT, "/MenuBar", "com.canonical.dbusmenu", "Event",
                                              "isvu", [2, "clicked", 0, 0], timeout=20)
                desktop.run("xdotool", "sleep", 0.01)
    dunst.find("Could not record the program")


def test_there_is_one_agent_in_a_session_and_none_without(desktop, rig, agent):
    assert b"running already" in rig.start("gfxmon-agent", stderr=subprocess.PIPE).finish().errors
    alone = rig.start("gfxmon-agent", stderr=subprocess.PIPE,
                      env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={rig.directory}/none"})
    assert b"[NO_SESSION]" in alone.finish(status=1).errors and agent.poll() is None


def test_a_window_that_is_not_installed_is_named(desktop, rig, dunst):
    agent = shutil.copy(rig.bin / "gfxmon-agent", rig.directory)
    errors = desktop.start_owner(rig, AGENT, agent, stderr=subprocess.PIPE)
    desktop.session.call_blocking(AGENT, "/StatusNotifierItem", "org.kde.StatusNotifierItem",
                                  "Activate", "ii", [0, 0])
    assert "gfxmon-panel" in dunst.find("Could not open the window")["body"]
    errors.terminate()
    assert b"[NOT_INSTALLED]" in errors.finish(status=-15).errors


def test_the_desktop_entries_are_valid():
    entries = list((SOURCE / "systemd").glob("*.desktop"))
    assert entries and subprocess.check_output(["desktop-file-validate", *entries]) == b""
