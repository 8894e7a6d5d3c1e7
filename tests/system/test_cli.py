"""Reading captures, live views, and the command line itself."""
import json
import os
import pty
import select
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from rig import PATIENCE, change, every, until


@pytest.fixture
def capture(gfxmon, runs):
    """A finished capture of 150 frames."""
    return runs.add([10] * 149)


def test_the_report_has_the_figures_of_the_frames(gfxmon, capture):
    """1,000 frame times: 989 of 10 ms, ten of 20 ms and one of 120 ms."""
    times = [0]
    for duration in [10] * 500 + [120] + [20] * 10 + [10] * 489:
        times.append(times[-1] + duration * 10 ** 6)
    change(capture, "DELETE FROM frames; INSERT INTO frames (surface, time_ns, tid) VALUES " +
           ",".join(f"(1, {time}, 1)" for time in times))

    surface, = gfxmon.json("report", capture)["surfaces"]
    assert surface["frames"] == 1001
    assert surface["frame_ms"] == {"avg": 10.21, "p50": 10, "p95": 10, "p99": 20, "max": 120}
    assert surface["avg_fps"] == pytest.approx(1000 / 10.21)
    assert surface["low_1_percent_fps"] == pytest.approx(1000 / 30)
    assert surface["low_0_1_percent_fps"] == pytest.approx(1000 / 120)
    assert [step["frames"] for step in surface["histogram"]] == [989, 0, 10, 0, 0, 0, 0, 1]

    text = gfxmon.cli("report", capture)
    for line in ("Frames      1001", "Average     97.9 fps", "1% low      33.3 fps",
                 "0.1% low    8.3 fps", "10.00    10.00    20.00   120.00\n",
                 "989 " + "█" * 40):
        assert line in text


def test_export_has_a_row_for_each_present(rig):
    capture = rig.report(rig.draw("glx", "open frames=150").finish())["path"]
    text = rig.cli("export", capture, "--format", "frames")
    heading, *rows = (line.split(",") for line in text.splitlines())
    assert heading[:4] == ["surface", "frame", "time_ns", "frame_ms"]
    assert [row[:2] for row in rows] == [["1", str(i)] for i in range(150)]
    assert rows[0][3] == ""
    assert every(round(float(b[3]) * 1e6) == int(b[2]) - int(a[2]) for a, b in zip(rows, rows[1:]))

    rig.cli("export", capture, "--format", "frames", "-o", "frames.csv")
    assert (rig.home() / "frames.csv").read_text() == text
    lines = rig.cli("export", capture, "--format", "frames", "--json").splitlines()
    assert [json.loads(line)["time_ns"] for line in lines] == [int(row[2]) for row in rows]
    rig.refusal("FILE_UNWRITABLE", "export", capture, "--format", "frames", "-o", "/dev/full")


def test_cpu_and_memory_are_sampled_once_a_second(rig):
    program = rig.draw("glx", "open frames=30 wait frames=2000000000").reach_wait().resume()

    def samples():
        with closing(sqlite3.connect(rig.report(program)["path"])) as database:
            rows = database.execute("SELECT time_ns, cpu_ns, rss_bytes FROM usage").fetchall()
        return rows if len(rows) >= 3 else None

    rows = until(samples, "three samples")
    assert rows[2][0] - rows[0][0] > 10 ** 9 and rows[2][1] > rows[0][1]
    report = rig.report(program)
    assert 0 < report["cpu_percent"] <= 101 * os.cpu_count() and report["peak_memory_mb"] > 10


def test_one_sample_is_no_figure_for_cpu_or_memory(gfxmon, capture):
    change(capture, "DELETE FROM usage; INSERT INTO usage VALUES (1, 1, 1000000)")
    report = gfxmon.json("report", capture)
    assert (report["cpu_percent"], report["peak_memory_mb"]) == (None, None)


def test_a_capture_describes_the_machine_and_gives_nothing_private_away(rig):
    program = rig.draw("glx", "open frames=30 use=000000", env={"TOKEN": "hunter2"}).finish()
    report = rig.report(program)
    assert report["machine"]["kernel"] == os.uname().release
    content = Path(report["path"]).read_bytes()
    assert b"hunter2" not in content and b"use=000000" not in content
    assert socket.gethostname() not in report["machine"].values()


def test_a_capture_is_named_by_id_program_path_or_last(rig):
    first, _, third = (rig.report(rig.draw(api, "open frames=30").finish())
                       for api in ("glx", "glx", "egl"))
    second = rig.json("list")[1]
    shutil.copy(first["path"], rig.home() / "file:x?.gfxmon")
    for word, expected in ((first["id"], first), ("draw-glx", second), ("last", third),
                           (first["pid"], first), ("file:x?.gfxmon", first)):
        assert rig.json("report", word)["id"] == expected["id"]
    rig.refusal("NO_SUCH_CAPTURE", "report", "no-such-game")
    rig.refusal("NO_SUCH_CAPTURE", "report", "/no/such/file")


def test_rm_deletes_finished_captures_and_nothing_else(rig):
    done = rig.report(rig.draw("glx", "open frames=30").finish())
    running = rig.report(rig.draw("glx", "open frames=30 wait").reach_wait())
    (rig.home() / "thesis").write_text("text")
    rig.refusal("NOT_A_CAPTURE", "rm", "thesis")
    rig.refusal("CAPTURE_IN_USE", "rm", running["id"], done["id"])
    rig.cli("rm", done["id"])
    assert [capture["id"] for capture in rig.json("list")] == [running["id"]]
    assert (rig.home() / "thesis").exists()


@pytest.mark.parametrize("code, spoil", [
    ("NOT_A_CAPTURE", lambda path: path.write_bytes(b"")),
    ("NOT_A_CAPTURE", lambda path: path.write_text("fps,frametime\n60,16.7\n" * 100)),
    ("NOT_A_CAPTURE", lambda path: change(path, "PRAGMA application_id = 0")),
    ("NOT_A_CAPTURE", lambda path: path.unlink() or path.mkdir()),
    ("NOT_A_CAPTURE", lambda path: path.unlink() or os.mkfifo(path)),
    ("CAPTURE_TOO_NEW", lambda path: change(path, "PRAGMA user_version = 1000")),
    ("CAPTURE_UNREADABLE", lambda path: os.truncate(path, 9000)),
    ("CAPTURE_UNREADABLE", lambda path: os.truncate(path, path.stat().st_size - 1)),
    ("CAPTURE_UNREADABLE", lambda path: change(path, "UPDATE frames SET time_ns = -1")),
    ("CAPTURE_UNREADABLE", lambda path: change(path, "DELETE FROM surfaces")),
    ("CAPTURE_UNREADABLE", lambda path: change(path, """DROP TABLE frames; CREATE VIEW frames AS
        WITH RECURSIVE n(surface, time_ns) AS (SELECT 1, 1 UNION ALL SELECT * FROM n)
        SELECT * FROM n""")),
])
def test_a_file_that_is_no_sound_capture_is_refused(gfxmon, capture, code, spoil):
    spoil(capture)
    for command, *rest in (["report"], ["compare", capture], ["export", "--format", "frames"]):
        assert capture.name in gfxmon.refusal(code, command, capture, *rest)


def test_a_damaged_capture_does_not_hide_the_others(rig):
    bad, good = (rig.report(rig.draw("glx", "open frames=30").finish()) for _ in range(2))
    os.truncate(bad["path"], 9000)
    result = rig.try_cli("list")
    assert good["id"] in result.stdout and bad["path"] in result.stderr
    rig.cli("rm", bad["id"])
    assert rig.try_cli("list").stderr == ""


def test_text_in_a_capture_cannot_drive_the_terminal(gfxmon, capture):
    change(capture, "UPDATE info SET value = 'a' || char(27) || '[2J' WHERE key = 'name'")
    assert gfxmon.cli("report", capture).startswith("a\\x1b[2J (pid")


@pytest.mark.parametrize("name, shown", [
    (b"my \"game\" it's", "my \"game\" it's"),
    (b"two\nlines\t)", "two\\nlines\\t)"),
    (b"bad\xff\xc3\x1b[0m", "bad\\xff\\xc3\\x1b[0m"),
    ("ゲーム %s%n と長い名前".encode(), "ゲーム %s%n と長い名前"),
])
def test_any_name_is_shown_escaped(rig, name, shown):
    path = shutil.copy(os.fsencode(rig.bin / "draw-glx"), os.fsencode(rig.directory) + b"/" + name)
    program = rig.start(path, "open", "frames=30", "wait").reach_wait()
    assert [p["name"] for p in rig.json("ps")] == [shown]
    assert len(rig.cli("ps").splitlines()) == 2 and shown in rig.cli("top", "-n", 1)

    rig.cli("detach", name)
    assert rig.json("report", name)["name"] == shown
    with closing(sqlite3.connect(rig.report(program)["path"])) as database:
        assert database.execute("SELECT min(rss_bytes) FROM usage").fetchone()[0] > 10 ** 6
    assert shown in rig.cli("list") and shown in rig.cli("report", "last")
    assert [e["executable"] for e in rig.log(program.pid)] == [f"{rig.directory}/{shown}"] * 2


def test_top_draws_a_sparkline_and_gives_the_terminal_back(rig):
    rig.draw("glx", "open pace=2000 frames=1000000")
    terminal, line = pty.openpty()
    top = subprocess.Popen(["gfxmon", "top"], stdin=line, stdout=line, env=rig.env)
    rig.processes.append(top)
    screen = b""

    def shows(*texts):
        nonlocal screen
        if select.select([terminal], [], [], 0.1)[0]:
            screen += os.read(terminal, 65536)
        return every(text.encode() in screen for text in texts)

    until(lambda: shows("draw-glx", "█"), "a sparkline")
    os.write(terminal, b"q")
    assert top.wait(PATIENCE) == 0
    until(lambda: shows("\033[?1049l"), "the first screen")
    os.close(terminal)
    os.close(line)


def test_empty_views_say_why(rig):
    assert "driver" in rig.try_cli("ps").stderr and "driver" in rig.cli("top", "-n", 1)
    assert "no captures" in rig.try_cli("list").stderr
    assert "no captures" in rig.refusal("NO_SUCH_CAPTURE", "report", "last")


@pytest.mark.parametrize("bus", ["there", "missing"])
@pytest.mark.parametrize("command", ["status", "ps", "top", "auto off", "detach 1"])
def test_without_a_daemon_commands_say_so(fresh, bus, command):
    if bus == "missing":
        fresh.env["DBUS_SYSTEM_BUS_ADDRESS"] = f"unix:path={fresh.directory}/none"
    fresh.refusal("DAEMON_NOT_RUNNING", *command.split())


def test_the_command_line_and_the_daemon_have_one_version(fresh):
    version = fresh.cli("--version").split()[1]
    assert fresh.start("gfxmond", "--version").finish().lines == [f"gfxmond {version}"]


def test_import_adds_a_capture_once(rig):
    shared = rig.directory / "shared.gfxmon"
    own = rig.json("run", "-o", shared, "draw-glx", "open", "frames=7")
    shared.chmod(0o644)
    for _ in range(2):
        assert rig.json("import", shared, user="nobody")["id"] == own["id"]
    assert [capture["frames"] for capture in rig.json("list", user="nobody")] == [7]
    rig.refusal("NOT_A_CAPTURE", "import", "/etc/passwd")
