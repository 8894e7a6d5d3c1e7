"""Comparisons, the history, exports, names and marks in gfxmon-panel."""
import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from desktop import await_gone, open_window
from graphed import STUTTER, STUTTER_FIGURES, graphed_capture
from rig import change, note_codes, stopped, until
from runs import SAMPLED, driver, wandering
from synthetic import Capture

FORMATS = {"frames": "Frames", "mangohud": "MangoHud", "presentmon": "PresentMon",
           "chrome": "Trace for Perfetto", "folded": "Stacks", "html": "Report"}


@pytest.fixture(scope="module")
def german(desktop):
    """The variables of a locale with a decimal comma."""
    subprocess.check_call(["localedef", "-i", "de_DE", "-f", "UTF-8", desktop.rig.directory / "de"])
    env = {"LOCPATH": str(desktop.rig.directory), "LC_ALL": "de"}
    assert desktop.rig.start("locale", "decimal_point", env=env).finish().lines == [","]
    return env


def named_run(runs, label, *arguments, **info):
    runs.rig.cli("name", runs.keep(*arguments, **info), label)


def tick(desktop, *labels):
    for label in labels:
        desktop.tab_to(f"Tick {label}")
        desktop.keys("space")


def save_as(desktop, path=None):
    """Answers the file chooser; without a path, with the name that it suggests."""
    desktop.await_focus("Save as")
    if path:
        desktop.keys("ctrl+a")
        desktop.run("xdotool", "type", "--delay", 2, path)
    until(lambda: desktop.find(".*Save", "button").has("sensitive"), "the name")
    desktop.keys("Return")


def export(desktop, button, path=None):
    desktop.await_focus("gfxmon")
    desktop.keys("ctrl+s")
    desktop.await_focus("Export")
    desktop.press(button)
    save_as(desktop, path)


def without_applications(rig):
    """The variables for a desktop that has only those of offer_applications()."""
    (rig.directory / "share/applications").mkdir(parents=True)
    for name in ("icons", "glib-2.0", "mime"):
        (rig.directory / "share" / name).symlink_to(f"/usr/share/{name}")
    return {"XDG_DATA_DIRS": str(rig.directory / "share")}


def offer_applications(rig, defaults):
    """For each type the one that is named, and another that is not the default."""
    for name in ("another", *defaults.values()):
        (rig.directory / f"share/applications/{name}.desktop").write_text(
            f"[Desktop Entry]\nType=Application\nName={name}\nMimeType={';'.join(defaults)};\n"
            f"Exec=ln %f {rig.directory}/{name}\n")
    subprocess.check_call(["update-desktop-database", rig.directory / "share/applications"])
    (rig.home() / ".config").mkdir(exist_ok=True)
    (rig.home() / ".config/mimeapps.list").write_text("[Default Applications]\n" + "".join(
        f"{kind}={name}.desktop\n" for kind, name in defaults.items()))


def opened(rig, application):
    until((rig.directory / application).exists, application)
    return (rig.directory / application).read_text()


def await_file(rig, pattern, *arguments):
    """Waits for the file to hold what `gfxmon export` writes."""
    expected = rig.cli("export", *arguments, env={"LC_ALL": "C"}).encode()
    assert expected
    until(lambda: [path.read_bytes() for path in rig.home().glob(pattern)] == [expected], pattern)


def dismiss(desktop, text):
    desktop.find(text, "label")
    note_codes("".join(desktop.texts()))
    desktop.press(".*OK")
    await_gone(desktop, f"(?s){text}")


def pixels(desktop, colour):
    """The number of those of this colour on the screen."""
    image = subprocess.check_output(["import", "-window", "root", "-depth", "8", "rgb:-"],
                                    env=desktop.rig.env)
    return image.count(bytes.fromhex(colour))


def test_a_comparison_says_what_the_command_says(desktop, manual, runs, german):
    for label, ms, version in (("<b>old", 10, "Mesa 1"), ("other", 5, "x"), ("new", 12, "Mesa 2")):
        named_run(runs, label, wandering(ms, 1000, ms, step=0.01), driver(version))
    env = german | without_applications(manual)
    offer_applications(manual, {"text/html": "browser"})
    open_window(desktop, manual, "--page", "captures", env=env)
    tick(desktop, "new")
    assert not desktop.find("Compare", "button").has("sensitive")
    tick(desktop, "<b>old")
    desktop.keys("alt+p")

    desktop.find("B is slower than A: its average frame time .*")
    lines = manual.cli("compare", "<b>old", "new").splitlines()
    cells = {cell for line in lines for cell in re.split("  +", line) if not cell.isupper()}
    assert {"Mesa 1", "Mesa 2"} < cells - {""} <= set(desktop.texts())

    desktop.tab_to("Plot of frame times by percentile")
    desktop.keys("End")
    first, second = (sorted(wandering(ms, 1000, ms, step=0.01))[989] for ms in (10, 12))
    desktop.find(f"99% of the frames take at most: A {first:.2f} ms, B {second:.2f} ms")
    until(lambda: pixels(desktop, "e66100") > 100, "the line of B")

    desktop.choose("Metric", "Down")
    desktop.find("B is slower than A: its p99 frame time .*")
    desktop.press("Open in browser…")
    save_as(desktop)
    manual.cli("compare", "<b>old", "new", "--metric", "p99", "--html", "expected")
    assert opened(manual, "browser") == (manual.home() / "expected").read_text()
    assert (manual.home() / "_b_old-vs-new.html").exists()

    desktop.press("Take B as A")
    desktop.find("B is faster than A: its p99 frame time .*")

    manual.cli("rm", "new")
    desktop.press("Take B as A")
    desktop.find("These cannot be compared")
    desktop.keys("alt+Left")
    desktop.find("Tick from 2 to 8 captures")


def test_a_sampled_log_is_flagged_in_a_comparison_and_in_the_history(desktop, manual, runs):
    manual.cli("history", "--forget")
    named_run(runs, "whole", [10] * 200)
    named_run(runs, "sampled", [50] * 200, SAMPLED)
    open_window(desktop, manual, "--page", "captures")
    tick(desktop, "sampled")
    tick(desktop, "whole")
    desktop.keys("alt+p")
    desktop.find("B is a sampled log .*")
    desktop.keys("alt+Left", "ctrl+3")
    desktop.find(r".* \(game\) is a sampled log .*")


def test_the_history_has_runs_changes_and_the_regression(desktop, manual, runs):
    manual.cli("history", "--forget")
    runs.keep([5] * 200, name="<i>other")
    ids = [runs.keep(wandering(runs.count, 1000, ms, step=0.01), driver(version))
           for ms, version in [(10, "Mesa 1")] * 2 + [(12, "Mesa <2>")] * 2]
    open_window(desktop, manual, "--page", "captures")
    desktop.press("Delete game")
    desktop.press("_?Delete( Delete)?")
    until(lambda: len(manual.json("list")) == 4, "the deletion")
    desktop.await_focus("gfxmon")
    desktop.keys("ctrl+3")

    desktop.find("4 runs")
    history = manual.json("history", "game")
    assert {history[-1]["regression"]["message"], "Changed: driver Mesa 1 → Mesa <2>", "deleted",
            *ids[:3], *(f"{run['avg_fps']:.1f}" for run in history)} <= set(desktop.texts())

    desktop.tab_to("Plot of runs")
    desktop.keys("End", "Return", "Left")
    desktop.find(".*: Average {avg_fps:.1f} fps, 1% low {low_1_percent_fps:.1f} fps; "
                 "driver Mesa 1 → Mesa <2>".format(**history[2]))
    desktop.keys("Return")
    desktop.find(f"1001 frames in .*, capture {ids[2]}")
    desktop.keys("alt+Left")
    desktop.tab_to("Plot of runs")

    desktop.choose("Program's history", "End")
    desktop.find("1 run")
    await_gone(desktop, "game has run .*")


def test_the_history_has_the_per_frame_figures_and_still_fits_the_window(desktop, manual):
    manual.cli("history", "--forget")
    manual.cli("import", graphed_capture().save(manual.directory / "graphed.gfxmon"))
    open_window(desktop, manual, "--page", "history")
    desktop.find("On average: Running 4.00 ms, .*GPU time 7.00 ms, .*Input to display 18.00 ms")
    assert "Geometry: 960x" in desktop.run("xdotool", "getactivewindow", "getwindowgeometry")


def test_a_computing_programs_history_has_its_kernel_time_and_grows(desktop, manual):
    open_window(desktop, manual, "--page", "history")
    desktop.find("No runs yet")
    manual.profile("compute-opencl", "open", "scale=12")
    desktop.tab_to("Plot of runs")
    desktop.keys("Home")
    run, = manual.json("history")
    desktop.find(f".*: Kernel time {run['kernel_ms']:.2f} ms")


def test_the_windows_records_of_runs_are_those_of_the_command(desktop, manual, runs, german):
    def records():
        store, = manual.home().rglob("history.db")
        with closing(sqlite3.connect(store)) as database:
            rows = list(database.iterdump())
        store.unlink()
        return rows

    manual.cli("history", "--forget")
    runs.keep(wandering(1, 500, 1.5))
    manual.cli("history", env={"LC_ALL": "C"})
    expected = records()
    open_window(desktop, manual, "--page", "history", env=german)
    desktop.find("1 run")
    assert records() == expected


def test_each_export_is_that_of_the_command_in_any_locale(desktop, manual, german):
    manual.cli("run", "draw-glx", "open", "plant=lock", "stall=80", "every=40", "play=100")
    manual.cli("name", "last", ".a:b")
    open_window(desktop, manual, "last", env=german)
    desktop.find("Graph of frame times")
    desktop.find(r"\.a:b, draw-glx")
    for name, title in FORMATS.items():
        export(desktop, f"Save {title}.*")
        await_file(manual, f"a_b-????-??-??-????[-.]{name}*", "last", "--format", name)


def test_what_the_window_saves_has_names_only_if_asked(desktop, manual, runs):
    for _ in range(2):
        runs.keep([10] * 400, name="/media/impa/game")
    open_window(desktop, manual, "last")
    desktop.find("401 frames in .*")
    page = manual.home() / "page.html"
    export(desktop, "Save Report.*", page)
    await_file(manual, page.name, "last", "--format", "html")
    assert "impa" not in page.read_text()

    desktop.await_focus("gfxmon")
    desktop.keys("ctrl+s")
    desktop.await_focus("Export")
    desktop.tab_to("Keep user names.*")
    desktop.keys("space")
    desktop.press("Save Report.*")
    save_as(desktop, page.with_name("named.html"))
    await_file(manual, "named.html", "last", "--format", "html", "--with-names")
    assert "impa" in page.with_name("named.html").read_text()


@pytest.mark.alone
def test_the_copy_for_a_bug_report_names_no_rival(desktop, manual):
    report, _ = manual.profile(*"draw-glx open plant=scheduling stall=80 every=20 play=110".split())
    change(report["path"], "DELETE FROM rivals;"
           "INSERT INTO rivals (time_ns, name) SELECT time_ns - 1, 'my-diary' FROM frames")
    frame = next(group["worst_frame"] for group in report["stutter_groups"]
                 if group["cause"] == "scheduling")
    open_window(desktop, manual, "last")
    desktop.press(f"Show frame {frame}")
    desktop.find(f"Frame {frame} took .*while my-diary ran.*[.]", "label")
    desktop.press("Copy for a bug report")
    until(lambda: "while another program ran" in desktop.run(
        "xclip", "-o", "-selection", "clipboard", check=False), "the clipboard")


def test_the_window_deletes_a_pinned_capture_knowingly_and_no_run_is_lost(desktop, manual, runs):
    manual.cli("pin", runs.keep([10] * 40))
    history = Path(manual.json("list")[0]["path"]).with_name("history.db")
    history.write_text("damaged" * 100)
    open_window(desktop, manual, "--page", "captures")

    def delete():
        desktop.press("Delete game")
        desktop.find("Delete this pinned capture of game.", "label")
        desktop.press("_?Delete( Delete)?")

    delete()
    dismiss(desktop, ".*HISTORY_UNUSABLE.*")
    assert len(manual.json("list")) == 1
    history.unlink()
    delete()
    until(lambda: manual.json("list") == [], "the deletion")
    assert [run["frames"] for run in manual.json("history", "game")] == [41]


def test_an_export_can_be_of_the_time_in_view(desktop, manual, runs):
    open_window(desktop, manual, runs.add([10] * 400))
    desktop.find("From 0.00 s to 4.00 s.*")
    desktop.keys("plus", "ctrl+s")
    desktop.await_focus("Export")
    desktop.tab_to("Only the time in view, from 1.000 s to 3.000 s", "check ?box")
    desktop.keys("space")
    until(lambda: desktop.find("Only .*", "check ?box").has("checked"), "the tick")
    desktop.press("Save Frames.*")
    save_as(desktop, "part.csv")
    await_file(manual, "part.csv", manual.directory / "run-1.gfxmon", "--format", "frames",
               "--from", 1, "--to", 3)


def test_an_export_that_is_empty_or_fails_says_why(desktop, manual, runs):
    capture = runs.add([10] * 400)
    open_window(desktop, manual, capture)
    desktop.find("401 frames in .*")
    desktop.keys("ctrl+s")
    desktop.find("It would be empty. .*compute call.*", "label")
    assert not [name for _, _, name in desktop.widgets("gfxmon-panel") if "Save Kernel" in name]
    desktop.await_focus("Export")
    desktop.keys("Escape")

    export(desktop, "Save Frames.*", capture)
    desktop.press(".*Replace")
    dismiss(desktop, ".*of another kind.*FILE_IN_THE_WAY.*")
    assert manual.json("report", capture)["frames"] == 401


def test_a_csv_opens_in_the_users_spreadsheet(desktop, manual, runs):
    capture, env = runs.add([10] * 400), without_applications(manual)
    window = open_window(desktop, manual, capture, env=env)
    desktop.find("401 frames in .*")
    export(desktop, "Open Frames.* in a spreadsheet", "first.csv")
    dismiss(desktop, ".*saved as .*/first.csv .none is set .*NO_APPLICATION.*")
    window.terminate()

    offer_applications(manual, {"text/csv": "sheet"})
    open_window(desktop, manual, capture, env=env)
    desktop.find("401 frames in .*")
    export(desktop, "Open Frames.* in a spreadsheet", "$(a b);'.csv")
    assert opened(manual, "sheet") == manual.cli("export", capture, "--format", "frames")


def test_a_log_is_imported_or_its_bad_line_is_named(desktop, manual, runs, german):
    good, bad = manual.home() / "good.csv", manual.home() / "bad.csv"
    manual.cli("export", runs.add([12.5] * 200), "--format", "mangohud", "-o", good)
    bad.write_text(good.read_text().replace("12.5", "soon", 1))
    open_window(desktop, manual, "--page", "captures", env=german)
    desktop.import_file(bad)
    dismiss(desktop, ".*line 4.*")
    desktop.import_file(good)
    desktop.find("80.0 fps")


def test_a_report_has_each_per_frame_figure_or_why_it_is_absent(desktop, manual):
    log = manual.home() / "log.csv"
    log.write_text("Application,MsBetweenPresents,MsGPUBusy\n" + "game,10,4\n" * 200)
    open_window(desktop, manual, manual.json("import", log)["id"])
    desktop.find(r"not enough frames \(needs 1,000\)")
    desktop.find("average 4.00, p50 4.00, p95 4.00, p99 4.00, maximum 4.00 ms")
    desktop.find("Running, .*In present, .*: the log has no such times.")


def test_a_slow_export_shows_progress_and_is_finished_before_the_window_closes(
        desktop, manual, runs):
    capture, pipe = runs.add([10] * 400), manual.home() / "pipe"
    os.mkfifo(pipe)
    window = open_window(desktop, manual, capture)
    desktop.find("401 frames in .*")
    export(desktop, "Save Frames.*", "pipe")
    desktop.press(".*Replace")
    desktop.find("Saving", "progress ?bar")

    desktop.await_focus("gfxmon")
    desktop.keys("ctrl+q")
    desktop.find("Saving", "progress ?bar")
    assert pipe.read_text() == manual.cli("export", capture, "--format", "frames")
    window.finish()


def test_a_history_that_takes_long_shows_progress_and_holds_nothing_up(desktop, manual):
    open_window(desktop, manual)
    with stopped(manual.daemon.pid):
        desktop.keys("ctrl+3")
        desktop.find(".*history", "progress ?bar")
    desktop.find("No runs yet")
    await_gone(desktop, "Adding .*")


def test_a_capture_is_named_and_pinned_and_then_outlasts_clearing(desktop, manual, runs):
    def labels():
        return [(each["label"], each["pinned"]) for each in manual.json("list")]

    runs.keep([10] * 50, name="other")
    runs.keep([10] * 50)
    open_window(desktop, manual, "--page", "captures")
    desktop.tab_to("Name game")
    desktop.keys("Return")
    desktop.await_focus("Name the capture")
    desktop.type("a/b")
    desktop.keys("Return")
    desktop.find(".*a name has no slash.*")
    desktop.keys("ctrl+a")
    desktop.type(" <b>best & last ")
    desktop.keys("Return")
    desktop.find("<b>best & last", "label")

    desktop.await_focus("gfxmon")
    pin = desktop.tab_to("Pin <b>best & last")
    for pinned in (True, False, True):
        desktop.keys("space")
        until(lambda: labels() == [(None, False), ("<b>best & last", pinned)], "the pin")
        assert pin.has("pressed") == pinned

    desktop.press("Clear…")
    desktop.press(".*Delete all")
    until(lambda: labels() == [("<b>best & last", True)], "the clearing")


def test_a_report_opens_with_its_three_lines_and_a_dip_leads_to_the_graph(desktop, fresh):
    path = Capture([10] * 600 + [25] * 160 + [10] * 600).save(fresh.directory / "dip.gfxmon")
    open_window(desktop, fresh, path)
    opening = fresh.json("report", path)["opening"]
    for key in ("ran", "cost", "advice"):
        desktop.find(re.escape(opening[key]))
    desktop.press("Show the dip at 6.0 s")
    desktop.find(r"From 4.0. s to 12.0. s: .*")


def test_the_graph_stacks_parts_and_has_lines_and_tracks_on_request(desktop, fresh):
    running, green = "0b5cad", "00916a"
    open_window(desktop, fresh, graphed_capture().save(fresh.directory / "graphed.gfxmon"))
    desktop.run("xdotool", "mousemove", 1279, 899)
    desktop.find("Track: Memory")
    until(lambda: pixels(desktop, running) > 8000, "the stack")

    desktop.keys("n")
    tip = desktop.find(f"Frame {STUTTER}: 50.00 ms.*", "label").name.splitlines()
    assert tip[1:] == [*STUTTER_FIGURES, "Input to present: 3.00 ms",
                       "Input to display: 18.00 ms"]
    assert {"This program: 40%", "Everything else: 350%", "This program: 200 MiB",
            "GPU: 61 °C", "Dropped", "Of that, my-diary"} <= set(desktop.texts())
    desktop.keys("comma", "comma")
    desktop.find(f"Frame {STUTTER - 2}: 10.00 ms\nRunning: 4.00 ms.*")
    desktop.find("This program: 100 MiB")

    assert pixels(desktop, green) == 0
    desktop.keys("alt+w")
    desktop.find("GPU load: not measured: the program used no GPU .*")
    first = desktop.find("Parts of each frame", "check ?box")
    until(lambda: first.has("focused"), "the menu")
    desktop.keys("space", "Tab", "Tab", "space", *["Tab"] * 6, "space", "Escape")
    desktop.find("my-diary: –")
    until(lambda: pixels(desktop, running) < 4000 and pixels(desktop, green) > 300, "the line")


def test_the_graphs_caption_leaves_out_the_start_up_like_the_figures(desktop, fresh):
    capture = Capture([700] + [10] * 300 + [40] + [10] * 99).save(fresh.directory / "slow.gfxmon")
    open_window(desktop, fresh, capture)
    desktop.run("xdotool", "mousemove", 1279, 899)
    desktop.find("From 0.00 s to 4.73 s: the longest is frame 302, with 40.00 ms")
    desktop.find("40.0 ms")


def test_marks_are_in_the_graph_and_in_the_report(desktop, rig):
    program = rig.draw("glx", "open frames=50 wait").reach_wait()
    until(lambda: rig.json("list"), "the capture")
    open_window(desktop, rig, "last", env={"ADW_DEBUG_COLOR_SCHEME": "prefer-dark"})
    desktop.find("50 frames in .*")
    assert pixels(desktop, "f8e45c") == 0

    rig.cli("mark", "<b>boss & co")
    program.resume().finish()
    rig.start("gfxmon-panel", "last").finish()
    desktop.find("<b>boss & co", "label")
    until(lambda: pixels(desktop, "f8e45c") > 100, "the mark's line")
