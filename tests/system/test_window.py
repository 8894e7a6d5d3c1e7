"""gfxmon-panel, used with keys and as a screen reader does."""
import os
import re
import subprocess

import pytest

from desktop import await_gone, open_window
from rig import changed_code, until, with_mounts
from runs import capture_of_frames, capture_of_many_frames

PAGES = ["now", "captures", "history", "log", "settings", "about"]


def test_each_empty_page_says_why(desktop, idle):
    window = open_window(desktop, idle)
    desktop.find("gfxmond is not running.*")
    for keys, text in (("ctrl+2", "No captures"), ("ctrl+3", "No runs yet"),
                       ("ctrl+4", "The MonitorLog is empty"),
                       ("ctrl+5", ".*it keeps auto-detect and the ignore list.")):
        desktop.keys(keys)
        desktop.find(text)

    idle.start_daemon()
    desktop.keys("ctrl+1")
    desktop.find("Start a game, .*")
    desktop.keys("ctrl+q")
    window.finish()


def test_now_has_a_card_for_each_program(desktop, rig):
    open_window(desktop, rig)
    program = rig.draw_as("<b>&game", "open pace=10000 frames=100000")
    desktop.find("<b>&game", "label")
    desktop.find(r"\d+ fps")
    desktop.find("Graph of frame times")

    desktop.press("Stop recording <b>&game")
    desktop.find("Detached on request.")
    until(lambda: not changed_code(program.pid), "the probes to go")
    desktop.press("Record <b>&game")
    desktop.press("Report on <b>&game")
    desktop.find(r"\d+ frames? in .* so far, .*")

    program.kill()
    await_gone(desktop, f".*pid {program.pid}.*")


def test_a_refusal_is_shown_with_its_fix(desktop, rig):
    rig.draw_as("cs2", "open wait").reach_wait()
    open_window(desktop, rig)
    desktop.press("Record cs2")
    desktop.find(".*known to use Valve Anti-Cheat.*--force.*ANTI_CHEAT.*")


def test_the_form_starts_a_program_with_its_arguments_directory_and_variables(desktop, manual):
    open_window(desktop, manual, "--page", "launch", title="Analyze an application")
    desktop.type("no-such-game")
    desktop.keys("Return")
    desktop.find("PROGRAM_NOT_FOUND")

    desktop.keys("ctrl+a")
    desktop.type("sh\t\t-c 'echo \"$A\" > out; draw-glx open frames=42'\t"
                 f"{manual.directory}\t\tA='b c'")
    desktop.press("Start")
    desktop.find("42 frames in .*")
    assert (manual.directory / "out").read_text() == "b c\n"


def test_a_capture_shows_the_reports_figures(desktop, rig):
    report = rig.report(rig.draw("glx", "open pace=200 frames=1200 open frames=50").finish())
    open_window(desktop, rig, "--page", "captures")
    desktop.find(".*, 1250 frames, glx")
    rig.start("gfxmon-panel", report["id"]).finish()

    desktop.find("1250 frames in .*")
    surface = report["surfaces"][0]
    for figure, unit in ((surface["avg_fps"], "fps"), (surface["low_0_1_percent_fps"], "fps"),
                         (surface["frame_ms"]["max"], "ms")):
        assert f"{figure:.{2 if figure < 10 else int(figure < 1000)}f} {unit}" in desktop.texts()
    desktop.find("Surface 1: glx")


def test_the_graph_zooms_and_pans_and_keeps_one_spike_in_a_million(desktop, manual):
    open_window(desktop, manual, capture_of_many_frames(manual, 1_000_000))
    desktop.run("xdotool", "mousemove", 1279, 899)
    spike = "the longest is frame 500100, with 250.00 ms"
    desktop.find(f"From 0.00 s to 4000.24 s: {spike}")

    desktop.keys(*["plus"] * 10)
    desktop.find(f"From 1998.17 s to 2002.07 s: {spike}")
    desktop.keys(*["Right"] * 4)
    desktop.find("From 2002.07 s to 2005.98 s: the longest is frame .*, with 4.00 ms")
    desktop.press("Show all")
    desktop.find("From 0.00 s .*")

    x, y = (int(number) for number in re.findall(
        r"\b[XY]=(\d+)", desktop.run("xdotool", "getactivewindow", "getwindowgeometry", "--shell")))
    desktop.run("xdotool", "mousemove", x + 300, y + 480, "click", "--repeat", 8, "--delay", 20, 4)
    frame = int(desktop.find(r"Frame \d+ took 4.00 ms.*").name.split()[1])
    desktop.run("xdotool", "mousedown", 1, "mousemove_relative", 100, 0, "sleep", 0.1,
                "mousemove_relative", 100, 0, "mouseup", 1, "mousemove", 1279, 899)
    start, end = map(float, re.findall(r"([\d.]+) s", desktop.find("From .*").name)[:2])
    assert start < frame * 0.004 < end < start + 2000


def test_import_delete_and_clear(desktop, rig):
    shared = rig.directory / "shared.gfxmon"
    rig.cli("run", "-o", shared, "draw-egl", "open", "frames=33")
    rig.cli("rm", "last")
    for api in ("glx", "vulkan"):
        rig.draw(api, "open frames=40").finish()
    running = rig.draw_as("running", "open frames=40 wait").reach_wait()

    open_window(desktop, rig, "--page", "captures")
    desktop.import_file(shared)
    desktop.find("33 frames in .*")
    desktop.press("All captures")

    desktop.find(".*, 33 frames, egl")
    desktop.press("Delete draw-vulkan")
    desktop.press("_?Delete( Delete)?")
    await_gone(desktop, "draw-vulkan")
    assert [capture["name"] for capture in rig.json("list")] == ["draw-egl", "draw-glx", "running"]

    desktop.press("Clear…")
    desktop.press(".*Delete all")
    until(lambda: [capture["pid"] for capture in rig.json("list")] == [running.pid], "the clearing")


def test_a_file_that_is_no_capture_says_so(desktop, rig):
    open_window(desktop, rig, "/etc/passwd")
    desktop.find("The file is not a gfxmon capture: /etc/passwd.*")


def test_the_log_is_live_and_filtered_by_level_program_and_text(desktop, rig):
    rig.draw("egl", "open frames=40").finish()
    open_window(desktop, rig, "--page", "log")
    desktop.find("Attached: draw-egl.*")
    rig.refusal("NO_SUCH_PROCESS", "attach", 4194304)
    desktop.find("Fix: Check the id .*")

    desktop.keys("ctrl+f")
    desktop.type("program_ENDED")
    await_gone(desktop, "Attached: .*|No process .*")
    desktop.find("The program ended: .*")
    desktop.keys("ctrl+a", "BackSpace")
    desktop.find("Attached: draw-egl.*")

    for choice, keys, left, gone in (("Level", "End", "No process .*", "Attached: .*"),
                                     ("Program", "End", "No entry fits", "No process .*")):
        desktop.choose(choice, keys)
        await_gone(desktop, gone)
        desktop.find(left)


def test_settings_reach_the_daemon_and_the_agents_file(desktop, rig):
    open_window(desktop, rig, "--page", "settings")
    switch = desktop.find("Auto-detect", "switch")
    until(lambda: switch.has("checked"), "the state")
    switch.press()
    until(lambda: not rig.json("auto")["auto"], "auto-detect to go off")
    rig.cli("auto", "on")
    until(lambda: switch.has("checked"), "the switch to follow")

    desktop.tab_to("Name to ignore")
    desktop.type("<my> game")
    desktop.keys("Return")
    desktop.find("<my> game", "label")
    assert "<my> game" in rig.cli("ignore")
    desktop.press("Watch <my> game")
    await_gone(desktop, "<my> game")

    desktop.press("A program ended")
    choices = rig.home() / ".config/gfxmon/agent.conf"
    assert "[Notifications]\nEnded=no\n" in until(
        lambda: choices.exists() and choices.read_text(), "the settings' file")
    choices.write_text("[Notifications]\nEnded=maybe\n")
    desktop.find(".*line 2: Ended must be yes or no.*")


def test_about_has_all_of_the_report_and_copies_it(desktop, rig):
    open_window(desktop, rig, "--page", "about")
    desktop.find(re.escape(os.uname().release))
    desktop.press("Copy")
    desktop.find("The report is in the clipboard")
    report = rig.cli("about")
    assert desktop.run("xclip", "-o", "-selection", "clipboard") == report
    shown = " ".join(desktop.texts())
    assert set(report.replace(":", "").split()) <= set(shown.replace(":", "").split())

    desktop.press("Check for updates")
    desktop.find("PackageKit could not be asked .*")


def package(version):
    return (f"Package: gfxmon\nVersion: {version}\nArchitecture: amd64\nMaintainer: x\n"
            "Description: x\n")


@pytest.mark.parametrize("installed, verdict", [
    ("1.0", "Version 2.0 is available.*"), ("2.0", "Version 2.0 is the latest .*"),
    (None, "Your package manager did not install gfxmon.*")])
def test_updates_are_asked_of_the_package_manager(desktop, rig, installed, verdict):
    """The real PackageKit, on packages and lists of its own, and with no network."""
    status = package(installed) + "Status: install ok installed\n" if installed else ""
    (rig.directory / "status").write_text(status)
    (rig.directory / "Packages").write_text(package("2.0") + "Filename: x.deb\nSize: 1\n")
    fakes = ["mount -t tmpfs none " + place for place in
             ("/etc/apt", "/var/lib/apt", "/var/cache/apt", "/var/lib/PackageKit")]
    script = " && ".join([
        *fakes, f"mount --bind {rig.directory}/status /var/lib/dpkg/status",
        "mkdir /var/lib/apt/lists /etc/apt/apt.conf.d /etc/apt/preferences.d",
        f"echo 'deb [trusted=yes] file:{rig.directory} ./' > /etc/apt/sources.list",
        "apt-get -qq update >/dev/null 2>&1"])
    rig.start("unshare", "--net", *with_mounts(script), "/usr/libexec/packagekitd",
              "--keep-environment", stderr=subprocess.DEVNULL)
    until(lambda: b"PackageKit" in rig.start("busctl", "list", "--no-pager").communicate()[0], "it")

    open_window(desktop, rig, "--page", "about")
    desktop.find("Distribution")
    desktop.press("Check for updates")
    desktop.find(verdict)


def test_every_control_has_a_name_that_is_not_its_class(desktop, rig):
    rig.draw("glx", "open frames=200 open frames=5 wait").reach_wait()
    open_window(desktop, rig, "last")
    for page in [*PAGES, "attach", "launch"]:
        rig.start("gfxmon-panel", "--page", page).finish()
    desktop.find("Distribution")
    desktop.find("Environment", "text.*")
    desktop.press("Export…")
    desktop.await_focus("Export")

    controls = [(role, name) for _, role, name in desktop.widgets("gfxmon-panel")
                if re.fullmatch(".*button|check ?box|switch|tab|text.*|search.*|combo box", role)]
    assert len(controls) > 20
    assert [each for each in controls if re.match("Gtk|Adw|$", each[1]) or each[1][0] == "_"] == []


@pytest.mark.parametrize("scheme, bright", [("prefer-light", True), ("prefer-dark", False)])
def test_it_follows_the_desktops_colour_scheme(desktop, rig, scheme, bright):
    rig.draw("glx", "open frames=200").finish()
    open_window(desktop, rig, "last", env={"ADW_DEBUG_COLOR_SCHEME": scheme})
    desktop.find("200 frames in .*")
    window = desktop.run("xdotool", "getactivewindow").strip()
    until(lambda: (float(desktop.run("import", "-window", window, "-format", "%[fx:mean]", "info:"))
                   > 0.5) == bright, "the colours")


def test_without_a_display_it_says_so(fresh):
    window = fresh.start("gfxmon-panel", env={"DISPLAY": "", "WAYLAND_DISPLAY": "none"},
                         stderr=subprocess.PIPE)
    assert b"[NO_SESSION]" in window.finish(status=1).errors


def test_a_launch_that_fails_shows_its_messages_and_its_own_capture(desktop, rig):
    open_window(desktop, rig, "--page", "launch", title="Analyze an application")
    desktop.type("sh\t\t-c 'until test -e go; do sleep 0.1; done; echo no libfoo >&2; exit 3'")
    desktop.keys("Return")
    desktop.await_focus("gfxmon")
    rig.draw("glx", "open frames=40").finish()
    (rig.home() / "go").touch()
    desktop.find(".*no libfoo.*")
    desktop.find("0 frames in .*")


def test_a_switch_changes_only_its_own_line(desktop, rig):
    real = rig.home() / "dotfile"
    real.write_bytes(b"# Failed=yes\r\n[notifications]\r\nrecording = no\r\nFAILED = on\r\n")
    (rig.home() / ".config/gfxmon").mkdir(parents=True)
    (rig.home() / ".config/gfxmon/agent.conf").symlink_to(real)
    open_window(desktop, rig, "--page", "settings")
    desktop.find("Recording failed", "switch|check box").press()
    until(lambda: real.read_bytes() ==
          b"# Failed=yes\r\n[notifications]\r\nrecording = no\r\nFAILED = no\r\n", "the file")


@pytest.mark.alone
def test_a_click_on_a_spike_shows_its_cause_its_stack_and_its_flame_graph(desktop, rig):
    program = rig.draw("glx", "open plant=lock stall=600 every=100 play=199").finish()
    stutter, = (each for each in rig.report(program)["stutters"] if each["frame"] == 99)
    open_window(desktop, rig, "last")
    desktop.find("CPU work in inflate_textures: 1 stutter, .* ms lost")

    desktop.click(desktop.find("Graph of frame times"))
    desktop.find(re.escape(stutter["message"]) + r"\.", "label")
    desktop.find(r"(?s)(.*\n)?inflate_textures \(engine.c:\d+\)\nload_assets .*")
    desktop.find("Flame graph of frame 99")
    desktop.find(r"\d+ samples .*; the hottest function is inflate_textures .*")

    desktop.press("Copy for a bug report")
    until(lambda: desktop.run("xclip", "-o", "-selection", "clipboard", check=False).startswith(
        f"{stutter['message']}.\n\nStack of thread asset-loader:\n"), "the clipboard")
    desktop.press("Select no frame")
    desktop.press("Show frame 99")
    desktop.find("Flame graph of frame 99")


def test_keys_go_from_stutter_to_stutter(desktop, manual):
    open_window(desktop, manual, capture_of_frames(manual, ([4] * 49 + [40]) * 3 + [4] * 50))
    desktop.find("There is no sample of a running thread here.")
    for keys, frame in (("n", 50), ("n", 100), ("n", 150), ("p", 100)):
        desktop.keys(keys)
        desktop.find(f"Frame {frame} took 40 ms: too little of it was seen to tell why.")


def test_a_frame_domain_has_its_slow_and_fast_frames_and_its_tasks(desktop, manual):
    manual.cli("run", "marks", "submit=130", "tasks=20", "counters=3")
    open_window(desktop, manual, "last")
    desktop.find("Frame domain main loop")
    desktop.find(r"60 tasks in view; the longest, (update|load) \(main loop\) took .* ms on "
                 r"thread a worker with a long name \(\d+\)")
    desktop.find(r"enemies \(world\)")

    # On a busy machine, waiting for a CPU can make any frame a slow one.
    desktop.press("Running only")
    for choice, function in ("Slow frames", "find_paths"), ("Fast frames", "simulate"):
        desktop.press(choice)
        desktop.find(rf".*; the hottest function is {function} .*")


def test_a_capture_shows_its_freezes_its_hang_and_its_crash(desktop, rig):
    program = rig.draw("glx", "open play=100 nap=1100 play=100 nap=1500 signal=11")
    report = rig.report(program.finish(-11))
    open_window(desktop, rig, report["id"])
    desktop.find(r"The program hung. After frame 199 .* slept in await_server .* "
                 r"Then it crashed with signal 11 \(SIGSEGV\).")
    desktop.find("Without 1 freeze of .* s:")
    assert f"{report['surfaces'][0]['without_freezes']['avg_fps']:.1f} fps" in desktop.texts()
