"""Logs of MangoHud and PresentMon as captures, against figures worked out from the logs."""
import csv
import math
import os
import re
import subprocess
from itertools import accumulate
from pathlib import Path

import pytest

from rig import every, notes, some, until
from runs import wandering

TIMES = [round(ms * (4 if i == 150 else 1), 4) for i, ms in enumerate(wandering(7, 300, 16.0))]
SYSTEM = [["os", "cpu", "gpu", "ram", "kernel", "driver", "cpuscheduler"],
          ["Arch Linux", "Ryzen 7 5800X", "Radeon RX 6800", "32768000", "6.8.1", "Mesa 24.0.3", ""]]
CHAIN = {"Application": "Game.exe", "ProcessID": "4242", "SwapChainAddress": "0x1F0FF310E98"}


def table(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def clocked(times, start_ms=0):
    return zip(times, list(accumulate(times, initial=start_ms))[1:])


def mangohud(times=TIMES, per_ms=1, start_ms=0):
    return SYSTEM + table([
        {"fps": f"{1000 / ms:g}", "frametime": f"{ms * per_ms:.10g}", "cpu_load": "21.5",
         "elapsed": str(round(at * 1e6))} for ms, at in clocked(times, start_ms)])


def presentmon(times=TIMES, columns=None, **chain):
    """A column's text is a format of the frame's `ms`, and of when it `began` and ended `at`."""
    columns = columns or {"Runtime": "DXGI", "SyncInterval": "1", "Dropped": "{dropped}",
                          "TimeInSeconds": "{s:.7f}", "msBetweenPresents": "{ms:.4f}",
                          "msUntilDisplayed": "NA"}

    def row(ms, at):
        return {name: form.format(ms=ms, at=at, s=at / 1000, began=at - ms, busy=ms - 0.5,
                                  dropped=round(ms * 1e4) % 2) for name, form in columns.items()}
    return table([CHAIN | chain | row(ms, at) for ms, at in clocked(times, 2500)])


def text(rows, separator=",", end="\n", cell=str):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def save(rig, content, name="game.csv"):
    path = rig.home() / name
    content = text(content) if isinstance(content, list) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def imported(rig, content, name="game.csv"):
    return rig.json("report", rig.json("import", save(rig, content, name))["id"])


def assert_figures(surface, times):
    ordered = sorted(times)
    assert surface["avg_fps"] == pytest.approx(1000 * len(times) / sum(times), abs=1e-5)
    assert surface["frame_ms"] == pytest.approx({
        "avg": sum(times) / len(times), "max": ordered[-1],
        **{f"p{n}": ordered[math.ceil(len(times) * n / 100) - 1] for n in (50, 95, 99)}}, abs=1e-5)
    assert sum(each["frames"] for each in surface["histogram"]) == len(times)


def assert_whole(report, times=TIMES):
    surface, = report["surfaces"]
    assert_figures(surface, times)
    assert (surface["frames"], report["gaps"], notes(report)) == (len(times) + 1, [], ["IMPORTED"])


def message(report, code):
    return report["notes"][notes(report).index(code)]["message"]


def files(rig):
    return sorted(path.name for path in rig.home().glob(".local/state/gfxmon/captures/*/*"))


def is_written(path, program):
    try:
        return path.stat().st_size and every(
            os.readlink(fd) != str(path) for fd in Path(f"/proc/{program.pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def real_log(rig, options):
    """MangoHud writes the log and its summary, in any order, once the duration is up."""
    config = f"no_display,output_folder={rig.home()},autostart_log=1,log_duration=2,{options}"
    program = rig.start("vkcube", env={"MANGOHUD": "1", "MANGOHUD_CONFIG": config},
                        stderr=subprocess.DEVNULL)
    summary, = until(lambda: list(rig.home().glob("*_summary.csv")), "MangoHud's summary")
    log = summary.with_name(summary.name.replace("_summary", ""))
    until(lambda: is_written(log, program) and is_written(summary, program), "MangoHud's log")
    program.kill()
    lines = log.read_text().splitlines()
    rows = csv.DictReader(lines[next(i for i, line in enumerate(lines) if line[:4] == "fps,"):])

    # Its first frame is timed from the machine's start.
    return log, summary, [int(row["frametime"]) / 1000 for row in rows
                          if int(row["frametime"]) * 1000 < int(row["elapsed"]) + 10 ** 9]


def test_a_real_log_of_mangohud_has_its_figures_and_its_summary_is_refused(fresh):
    log, summary, times = real_log(fresh, "log_interval=0,log_versioning")
    report = fresh.json("report", fresh.json("import", log)["id"])
    assert (report["name"], report["machine"]["kernel"]) == ("vkcube", os.uname().release)
    assert re.sub(r"\D", "", report["start_time"][:19]) == re.sub(r"\D", "", log.name)
    assert "IMPORT_SAMPLED" not in notes(report) and "Mesa" in report["builds"][0]["version"]

    rows = [row for row in fresh.frames(report) if row["frame_ms"]]
    assert [float(row["frame_ms"]) for row in rows] == times
    assert_figures(report["surfaces"][0], times)
    assert "summary of a log" in fresh.refusal("IMPORT_NO_FRAMES", "import", summary)


def test_each_row_of_a_log_of_samples_is_one_frame_and_the_report_warns(fresh):
    log, _, times = real_log(fresh, "log_interval=100")
    report = fresh.json("report", fresh.json("import", log)["id"])
    assert [float(row["frame_ms"]) for row in fresh.frames(report) if row["frame_ms"]] == times

    rows = mangohud(start_ms=98000)
    for cell in (str, lambda cell: localised(",")(scientific(cell))):
        report = imported(fresh, text(rows[:3] + rows[3::6], ";", cell=cell))
        assert_figures(report["surfaces"][0], TIMES[::6])
        assert (report["frames"], report["gaps"]) == (50, [])
        assert report["duration_s"] == pytest.approx(sum(TIMES[:295]) / 1000, abs=1)
        assert re.search(r"one frame in every \d+ ms", message(report, "IMPORT_SAMPLED"))
        assert "lacks most frames" in fresh.try_cli(
            "compare", "last", "last", "--fail-if-slower", 5).stderr
        fresh.cli("rm", "last")


@pytest.mark.parametrize("make, column", [(mangohud, 1), (presentmon, 7)])
def test_a_row_of_sums_or_a_date_among_the_frames_is_no_frame(gfxmon, make, column):
    rows = make()
    total = ["4800" if i == column else "" for i in range(len(rows[-1]))]
    assert f"line {len(rows) + 1}: it has no " in gfxmon.refusal(
        "IMPORT_MALFORMED", "import", save(gfxmon, [*rows, total]))

    rows[99][column] = "45413"
    assert "line 100: its frame time is far longer" in gfxmon.refusal(
        "IMPORT_MALFORMED", "import", save(gfxmon, rows))


def test_what_a_log_cannot_tell_is_unknown_and_all_its_frames_count(gfxmon):
    times = [400, 2000] + TIMES + [3000] + TIMES + [1000] * 5
    report = imported(gfxmon, mangohud(times)[2:])
    assert (report["pid"], report["depth"], report["verdict"]["kind"]) == (None, "log", "unknown")
    assert_figures(report["surfaces"][0], times)
    assert (report["pauses"], report["surfaces"][0]["without_freezes"]["freezes"]) == ([], 7)
    assert (report["exit"], report["hang"]) == ({"status": None, "signal": None}, None)
    shown = gfxmon.cli("report", "last")
    assert "A log does not tell what sets the pace" in shown
    assert not re.search("pid|Linux|CPUs|no GPU", shown)


def test_a_log_is_a_capture_like_any_and_says_where_it_is_from(gfxmon):
    report = imported(gfxmon, mangohud(), "My Game_2021-03-04_05-06-07.csv")
    assert_whole(report)
    assert report["machine"] == {"os": "Arch Linux", "kernel": "6.8.1", "cpu": "Ryzen 7 5800X",
                                 "cpus": None, "memory_mb": 32000, "gpus": "Radeon RX 6800"}
    assert "MangoHud's My Game_2021-03-04_05-06-07.csv" in message(report, "IMPORTED")
    assert [(each["frame"], each["cause"]) for each in report["stutters"]] == [(151, "unknown")]
    assert (report["cpu_percent"], report["peak_memory_mb"], report["gpus"]) == (None, None, [])
    assert report["duration_s"] == pytest.approx(sum(TIMES) / 1000)
    assert gfxmon.cli("list").splitlines()[1].split() == [
        report["id"], "2021-03-04", "05:06:07", "-", "My", "Game", "-", "301", "0", "import",
        "finished"]

    slower = imported(gfxmon, presentmon([2 * ms for ms in TIMES]))
    assert set(slower["machine"].values()) == {None}
    assert "dated by the file's last change" in message(slower, "IMPORTED")
    assert gfxmon.try_cli("compare", "My Game", "Game.exe", "--fail-if-slower", 5).returncode == 3
    assert report["id"] in gfxmon.cli("history", "My Game", "--json")


def test_the_log_that_was_imported_last_is_last_however_old(manual):
    manual.profile("draw-glx", "open", "frames=3")
    old = imported(manual, mangohud(), "old_2019-01-01_00-00-00.csv")
    assert manual.json("report", "last")["id"] == old["id"]
    assert manual.profile("draw-glx", "open", "frames=3")[0]["name"] == "draw-glx"


def test_a_log_in_place_of_a_capture_is_pointed_to_import(gfxmon):
    log = save(gfxmon, mangohud())
    for words in (["report", log], ["compare", log, log], ["export", log, "--format", "frames"]):
        assert "gfxmon import" in gfxmon.refusal("NOT_A_CAPTURE", *words)


FLAVOURS = {
    "MangoHud in microseconds": mangohud(per_ms=1000),
    "MangoHud with versioning": [["v1"], ["v0.8.1"], ["---SYSTEM INFO---"], *SYSTEM,
                                 ["---FRAME METRICS---"], *mangohud()[2:]],
    "MangoHud without its machine": mangohud()[2:],
    "MangoHud with a comma in its GPU": [SYSTEM[0], ["a", "b", "llvmpipe (LLVM 15", " 256 bits)",
                                                     "1", "6.1", "", "x"], *mangohud()[2:]],
    "PresentMon 1": presentmon(),
    "PresentMon 1 with dates": presentmon(columns={"TimeInSeconds": "2024-1-2 3:04:05.1",
                                                   "msBetweenPresents": "{ms}"}),
    "PresentMon 2.0": presentmon(columns={"CPUStartTime": "{began:.4f}", "CPUBusy": "{busy:.4f}",
                                          "CPUWait": "0.5000"}),
    "PresentMon 2.1": presentmon(columns={"CPUStartTime": "{began:.4f}", "FrameTime": "{ms}",
                                          "CPUBusy": "{busy:.4f}", "CPUWait": "0.5000"}),
    "PresentMon 2.3": presentmon(columns={"FrameType": "Application", "TimeInMs": "{at:.4f}",
                                          "MsBetweenPresents": "{ms:.14f}"}),
    "PresentMon 2.3 with --qpc_time": presentmon(columns={"TimeInQPC": "2076674276",
                                                          "MsBetweenPresents": "{ms}"}),
    "PresentMon 2.3 with --qpc_time_ms": presentmon(columns={"TimeInSeconds": "{at:.4f}",
                                                             "MsBetweenPresents": "{ms}"}),
}


def test_each_version_of_the_loggers_gives_the_logs_figures(gfxmon):
    for flavour, rows in FLAVOURS.items():
        print(flavour)
        assert_whole(imported(gfxmon, rows))
        gfxmon.cli("rm", "last")


def test_ocat_capframex_and_frameview_tell_of_the_machine(gfxmon):
    names, first, *rest = presentmon()
    for rows, name in (
            ([names + ["Processor", "GPU"], first + ["Core i9", "RTX 2080"], *rest],
             "OCAT-Game.exe-2019-02-20T101522.csv"),
            ([["//CreationDate=2019-02-20"], ["//CreationTime=10:15:22"], ["//Processor=Core i9"],
              ["//GPU=RTX 2080"], names, first, *rest], "capture.csv"),
            ([["GPU", "CPU", *names], *(["RTX 2080", "Core i9", *row]
                                        for row in (first, *rest))],
             "FrameView_Game.exe_2019_02_20T101522_Log.csv")):
        report = imported(gfxmon, rows, name)
        assert_whole(report)
        assert (report["name"], report["pid"], report["start_time"][:19]) == (
            "Game.exe", 4242, "2019-02-20T10:15:22")
        assert (report["machine"]["cpu"], report["machine"]["gpus"]) == ("Core i9", "RTX 2080")
        assert [(each["api"], each["present_mode"]) for each in report["surfaces"]] == [
            ("dxgi", "fifo")]
        gfxmon.cli("rm", "last")


def test_each_process_is_a_capture_and_each_swap_chain_a_surface(gfxmon):
    names, *game = presentmon()
    menu = presentmon([40.0] * 50, SwapChainAddress="0x2")[1:]
    del menu[20:25]
    others = (presentmon([7.0] * 900, Application="dwm.exe", ProcessID="1268")[1:] +
              presentmon([33.0] * 20, Application="chat.exe", ProcessID="77")[1:])
    rows = sorted(game + menu + others, key=lambda row: float(row[names.index("TimeInSeconds")]))
    report = imported(gfxmon, [names, *rows])
    assert gfxmon.json("report", "last")["id"] == report["id"]
    assert {each["name"]: each["frames"] for each in gfxmon.json("list")} == {
        "Game.exe": 347, "chat.exe": 21}
    for surface, times in zip(report["surfaces"], (TIMES, [40.0] * 45), strict=True):
        assert_figures(surface, times)
    assert re.search("missing above line .*dwm.exe", message(report, "IMPORT_INCOMPLETE"))


def test_a_present_counts_once_with_the_frames_generated_from_it(gfxmon):
    names, *rows = presentmon(columns={"TimeInMs": "{at:.4f}", "MsBetweenPresents": "{ms}"})
    assert_whole(imported(gfxmon, [names + ["FrameType"], *(
        row + [kind] for row in rows for kind in ("AMD AFMF", "Application"))]))


def test_rows_that_are_missing_or_have_no_frame_time_become_gaps(gfxmon):
    rows = presentmon()
    rows[1][-2], rows[50][-2] = "0.0000", "NA"
    del rows[100:110]
    report = imported(gfxmon, rows)
    assert_figures(report["surfaces"][0], TIMES[1:49] + TIMES[50:99] + TIMES[109:])
    assert [(gap["kind"], gap["duration_ms"]) for gap in report["gaps"]] == [
        ("unlogged", pytest.approx(ms, abs=0.001)) for ms in (TIMES[49], sum(TIMES[99:109]))]
    assert "2 rows have no frame time, frames are missing above line 52 and" in message(
        report, "IMPORT_INCOMPLETE")


def test_mangohuds_frame_from_the_machines_start_and_a_late_clock_are_no_frames(gfxmon):
    rows = mangohud()
    rows[40][-1] = str(int(rows[40][-1]) + 12 * 10 ** 6)
    report = imported(gfxmon, [*rows[:3], ["0.00117594", "850381", "0", "1000"], *rows[3:]])
    assert_figures(report["surfaces"][0], TIMES)
    assert not report["gaps"] and "1 row has a frame that" in message(report, "IMPORT_INCOMPLETE")


@pytest.mark.parametrize("form", ["mangohud", "presentmon"])
def test_an_export_that_is_imported_has_the_same_figures(gfxmon, runs, form):
    start = "(SELECT value FROM info WHERE key = 'start_ns')"
    capture = runs.add([*wandering(3, 500), 80, 9000, *wandering(4, 500), 1500, 10, 10],
                       f"INSERT INTO gaps VALUES ({start} + 7000000000, {start} + 8000000000, "
                       "'stopped', NULL)", name="=game")
    before = gfxmon.json("report", capture)
    after = imported(gfxmon, gfxmon.cli("export", capture, "--format", form), "=game.csv")
    assert (len(after["gaps"]), len(after["pauses"]), after["name"]) == (1, 0, "=game")
    for key in ("surfaces", "stutters"):
        for old, new in some(zip(before[key], after[key], strict=True)):
            unknown = dict.fromkeys(["api", "tid", "unknown"])
            assert {**old, **unknown} == {**new, **unknown}


def localised(decimal, thousands=""):
    def respell(cell):
        if not re.fullmatch(r"\d+(\.\d+)?", cell):
            return cell
        whole, point, fraction = cell.partition(".")
        return f"{int(whole):,}".replace(",", thousands) + (point and decimal) + fraction
    return respell


def quoted(respell=str):
    return lambda cell: f'"{respell(cell)}"'


def padded(rows):
    return [row + [""] * (12 - len(row)) for row in rows]


def scientific(cell):
    return f"{int(cell):.2E}".replace(".", ",") if re.fullmatch(r"\d{9,}", cell) else cell


SPREADSHEETS = {
    "CRLF and a byte-order mark": lambda rows: "\ufeff" + text(rows, end="\r\n"),
    "CR": lambda rows: text(rows, end="\r"),
    "no last line end": lambda rows: text(rows)[:-1],
    "UTF-16 with tabs": lambda rows: text(rows, "\t", "\r\n", localised(",")).encode("utf-16"),
    "UTF-16, big-endian": lambda rows: ("\ufeff" + text(rows)).encode("utf-16-be"),
    "semicolons": lambda rows: text(rows, ";"),
    "German": lambda rows: "sep=;\n" + text(rows, ";", cell=localised(",", ".")),
    "French": lambda rows: text(rows, ";", cell=localised(",", "\u202f")),
    "Swiss": lambda rows: text(rows, ";", cell=localised(".", "'")),
    "quoted thousands": lambda rows: text(rows, cell=quoted(localised(".", ","))),
    "quoted decimal commas": lambda rows: text(rows, cell=quoted(localised(","))),
    "one cell a line": lambda rows: text([[",".join(row)] for row in rows], cell=quoted()),
    "blanks": lambda rows: text(rows, " , "),
    "padding and empty rows": lambda rows: text(padded(
        [["Run 3"], *(each for row in rows for each in (row, []))]), ";", "\n \n"),
    "scientific": lambda rows: text(rows, ";", cell=lambda cell: localised(",")(scientific(cell))),
}


@pytest.mark.parametrize("rows", [mangohud(start_ms=98000), presentmon()], ids=["mango", "present"])
def test_a_log_that_a_spreadsheet_saved_again_is_the_same_run(gfxmon, rows):
    clean = imported(gfxmon, rows)
    assert_whole(clean)
    for name, form in SPREADSHEETS.items():
        gfxmon.cli("rm", clean["id"])
        report = imported(gfxmon, form(rows))
        assert {**report, "start_time": None} == {**clean, "start_time": None}, name

    again = gfxmon.try_cli("import", save(gfxmon, rows, "copy.csv"))
    assert f"is already your capture {clean['id']}" in again.stderr
    assert len(gfxmon.json("list")) == 1
    assert gfxmon.cli("history", clean["name"]).count(clean["id"]) == 1


@pytest.mark.parametrize("rows", [mangohud(), presentmon()], ids=["mango", "present"])
def test_a_last_line_that_is_cut_off_is_left_out_and_named(gfxmon, rows):
    for cut in (5, 12, len(text(rows[-1:])) - 2):
        result = gfxmon.try_cli("import", save(gfxmon, text(rows)[:-cut]))
        assert f"line {len(rows)} is cut off. [IMPORT_INCOMPLETE]" in result.stderr
        assert_figures(gfxmon.json("report", "last")["surfaces"][0], TIMES[:-1])
        gfxmon.cli("rm", "last")


def changed(rows, line, column, cell):
    rows[line - 1][column] = cell
    return rows


def misread(cell):
    """What a German spreadsheet makes of a number with a decimal point."""
    is_taken = re.fullmatch(r"\d+\.\d{3,}", cell)
    return localised(",", ".")(cell.replace(".", "")) if is_taken else cell


def test_a_log_that_cannot_be_understood_is_refused_with_its_line_and_the_cause(gfxmon):
    names, *frames = presentmon()
    for content, line, cause in (
            (changed(mangohud(), 9, 1, "16. Mai"), 9, 'frametime, "16. Mai", is not a number'),
            (changed(mangohud(), 9, 1, "-16.2"), 9, "is negative"),
            (changed(mangohud(), 9, 1, "1.2.3"), 9, "is not a number"),
            (changed(mangohud(), 9, 1, "inf"), 9, "is not a number"),
            (changed(mangohud(), 9, 1, "1e90"), 9, "over a day"),
            (changed(mangohud(), 303, 3, "1e90"), 303, "over ten years"),
            (changed(mangohud(), 9, 1, '"16,25"'), 9, "a different decimal separator"),
            (changed(mangohud(), 9, 2, "\0"), 9, "zero byte"),
            (text(mangohud(), cell=localised(",")), 4, "7 cells for 4 columns"),
            (text(mangohud(), ";", cell=misread), 4, "fps does not fit its frametime"),
            (text(presentmon(), ";", cell=misread), 3, "does not fit the step in TimeInSeconds"),
            (text(presentmon([984, 975, 1250, 990], {"msBetweenPresents": "{ms}"}), ";",
                  cell=localised(".", ",")), 4, "separates decimals or thousands"),
            (mangohud() + mangohud(), 304, "7 cells for 4 columns"),
            ([names, *frames[:5], frames[5][:4], *frames[6:]], 7, "ends before the column"),
            ([names, *reversed(frames)], 3, "earlier than that of line 2")):
        refusal = gfxmon.refusal("IMPORT_MALFORMED", "import", save(gfxmon, content))
        assert f"game.csv, line {line}: " in refusal and cause in refusal, refusal
    assert files(gfxmon) == []


def test_a_file_without_frame_times_says_what_it_lacks(gfxmon):
    for content, cause in ((mangohud()[:3], "no row below its heading"),
                           ([["fps", "cpu_load", "elapsed"], ["60", "1", "1"]], "from 0.6 on"),
                           (presentmon(columns={"Dropped": "0"}), "no column MsBetweenPresents"),
                           (presentmon(columns={"FrameTime": "NA"}), "no frame time in any")):
        assert cause in gfxmon.refusal("IMPORT_NO_FRAMES", "import", save(gfxmon, content))
    for content in ("", "name,age\nAda,36\n", bytes(range(256)) * 999, "x" * 10 ** 6):
        gfxmon.refusal("NOT_A_CAPTURE", "import", save(gfxmon, content))

    os.mkfifo(gfxmon.home() / "pipe")
    assert "not a regular file" in gfxmon.refusal("NOT_A_CAPTURE", "import", "pipe")


def test_a_log_past_a_limit_is_refused(gfxmon):
    huge = save(gfxmon, mangohud(), "huge.csv")
    os.truncate(huge, (4 << 30) + 1)
    chains = [presentmon([10], SwapChainAddress=hex(i)) for i in range(257)]
    for path, cause in (
            (huge, "over 4 GiB"),
            (save(gfxmon, changed(mangohud(), 9, 2, "1" * 65536), "wide.csv"), "line 9 of"),
            (save(gfxmon, chains[0][:1] + [rows[1] for rows in chains]), "over 256 swap chains"),
            (save(gfxmon, text(mangohud()) + "\n" * 20000000, "long.csv"), "20 million lines")):
        assert cause in gfxmon.refusal("IMPORT_TOO_LARGE", "import", path)
    assert files(gfxmon) == []


def test_an_import_that_fails_half_way_leaves_nothing(gfxmon):
    log = save(gfxmon, presentmon() + presentmon(TIMES[:9], ProcessID="5")[1:])
    gfxmon.cli("import", log)
    first, second = sorted(gfxmon.json("list"), key=lambda capture: -capture["frames"])
    gfxmon.cli("rm", first["id"])
    os.truncate(second["path"], 5000)
    before = files(gfxmon)
    gfxmon.refusal("CAPTURE_UNREADABLE", "import", log)
    assert files(gfxmon) == before

    full = ["sh", "-c", 'trap "" XFSZ; ulimit -f 64; exec "$@"', "sh"]
    gfxmon.refusal("CAPTURE_UNWRITABLE", "import", log, prefix=full)
    assert files(gfxmon) == before


def test_hostile_names_in_a_log_stay_text(gfxmon):
    hostile = "'); DROP TABLE frames; --%s\x1b[2J\udcff"
    escaped = hostile.replace("\x1b", "\\x1b").replace("\udcff", "\\xff")
    rows = changed(changed(mangohud(), 2, 4, hostile), 2, 5, hostile)
    report = imported(gfxmon, text(rows).encode(errors="surrogateescape"), hostile + ".csv")
    assert_whole(report)
    assert [report["name"], report["machine"]["kernel"], report["builds"][0]["version"]] == [
        escaped] * 3

    rows = presentmon(Application=hostile)
    assert imported(gfxmon, text(rows).encode(errors="surrogateescape"))["name"] == escaped
    wide = text(presentmon(Application="遊戲\U0001f3ae.exe")).encode("utf-16")
    assert imported(gfxmon, wide)["name"] == "遊戲\U0001f3ae.exe"
    assert "\x1b" not in gfxmon.cli("list") + gfxmon.cli("report", report["id"])
