"""What format 2 stores: modules and addresses, the figures of frames, and a summary as a cache."""
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from rig import change


def rows(capture, query, *arguments):
    with closing(sqlite3.connect(capture)) as database:
        return database.execute(query, arguments).fetchall()


def output(*command):
    return subprocess.check_output(command, text=True)


def addresses_of(capture, function):
    return [address for address, in rows(
        capture, "SELECT DISTINCT address FROM stacks JOIN functions ON functions.id = function "
                 "WHERE name = ?", function)]


def test_every_module_of_a_stack_has_its_whole_build_id_and_every_call_its_address(manual):
    report, _ = manual.profile("draw-glx", "open", "plant=cpu", "stall=100", "every=20", "play=100")
    path, program = report["path"], manual.bin / "draw-glx"
    ids = dict(rows(path, "SELECT file, build_id FROM modules WHERE format = 'elf'"))

    for file in (program, "/usr/lib/x86_64-linux-gnu/libc.so.6"):
        assert ids[str(file).rpartition("/")[2]] == re.search(
            r"Build ID: ([0-9a-f]{40})", output("readelf", "-n", file))[1]
    assert rows(path, "SELECT build_id FROM builds WHERE role = 'program'") == [
        (ids["draw-glx"][:16],)]
    assert rows(path, """
        SELECT count(*) FROM stacks JOIN functions ON functions.id = function
        LEFT JOIN modules ON modules.id = stacks.module WHERE functions.module IS NOT modules.file
        OR (address IS NULL) != (modules.id IS NULL)""") == [(0,)]

    # Another tool finds the same functions at those addresses, for a callee and for a caller.
    for function in ("find_paths", "main"):
        found = [output("addr2line", "-fi", "-e", program, hex(address)).split()[-2]
                 for address in addresses_of(path, function)]
        assert set(found) == {function}
    assert len(addresses_of(path, "find_paths")) > 1


@pytest.mark.slow
def test_a_windows_module_has_the_guid_and_age_of_its_pdb(manual, wine):
    game = manual.bin / "game-pdb.exe"
    report, _ = manual.profile("wine", game, "stalls", 2, env=wine)
    guid, age = re.search(r"RSDS signature (\w+) age (\d+)", output("objdump", "-p", game)).groups()
    assert rows(report["path"], "SELECT format, build_id, pdb FROM modules WHERE file = ?",
                game.name) == [("pe", f"{guid.upper()}{int(age):X}", "game-pdb.pdb")]


def import_log(gfxmon, heading, lines):
    log = gfxmon.home() / "log.csv"
    log.write_text("\n".join([heading, *lines, ""]))
    return gfxmon.json("import", log)["path"]


VALUES = "SELECT in_present_ns, gpu_ns FROM frames JOIN frame_values USING (surface, time_ns)"


@pytest.mark.parametrize("gpu", ["MsGPUBusy", "GPUBusy", "msGPUActive"])
def test_import_keeps_each_figure_under_each_of_presentmons_names(gfxmon, gpu):
    path = import_log(gfxmon, f"Application,{gpu},MsBetweenPresents,msInPresentAPI", [
        "game,7.5,16.1,0.25", "game,NA,16.2,0", "game,NA,16.3,NA", "game,8.000001,16.4,"])
    assert rows(path, VALUES) == [(250000, 7500000), (0, None), (None, 8000001)]


def test_a_figure_has_the_notation_of_the_frame_times_and_nonsense_in_it_is_unknown(gfxmon):
    path = import_log(gfxmon, "Application;MsBetweenPresents;MsGPUBusy;MsInPresentAPI", [
        "game;16,5;1,250;-1", "game;16,5;1.250,5;1e60", "game;16,5;Jan 25;0,5"])
    assert rows(path, VALUES) == [(None, 1250000), (None, 1250500000), (500000, None)]
    assert gfxmon.json("report", path)["frames"] == 4


@pytest.fixture
def summarised(gfxmon):
    """An imported capture of 12,001 presents, which is enough to be given a summary."""
    path = import_log(gfxmon, "Application,MsBetweenPresents", ["game,4"] * 12000)
    assert rows(path, "SELECT key, value FROM summary") == [("frame_rows", 12001)]
    return path


def listed_frames(gfxmon):
    capture, = gfxmon.json("list")
    return capture["frames"]


def patch(path, offset, data):
    """Changes a file without SQLite, which would count the change."""
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def root_of(path, table):
    """The offset of a table's first page."""
    return rows(path, "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size "
                      "WHERE name = ?", table)[0][0]


def test_a_listing_believes_the_summary_and_does_not_read_the_frames(gfxmon, summarised):
    patch(summarised, root_of(summarised, "frames"), b"\xff")
    assert listed_frames(gfxmon) == 12001
    gfxmon.refusal("CAPTURE_UNREADABLE", "report", summarised)


def test_answers_are_the_same_without_the_summary(gfxmon, summarised):
    def answers():
        return [gfxmon.json("list"), gfxmon.json("report", summarised),
                gfxmon.json("report", summarised, "--from", 1, "--to", 2)]

    before = answers()
    change(summarised, "DELETE FROM summary")
    assert answers() == before
    assert before[2]["frames"] == 251


def test_a_stale_summary_is_ignored(gfxmon, summarised):
    change(summarised, "DELETE FROM frames WHERE rowid = 5000")
    assert listed_frames(gfxmon) == 12000


def test_a_damaged_summary_is_ignored(gfxmon, summarised):
    page = root_of(summarised, "summary")
    with open(summarised, "rb") as file:
        offset = file.read().index(b"frame_rows" + (12001).to_bytes(2, "big"), page)
    patch(summarised, offset + len("frame_rows"), b"\1")
    assert listed_frames(gfxmon) == 12001
    patch(summarised, page, b"\xff")
    assert listed_frames(gfxmon) == 12001


def test_a_copy_does_not_believe_the_summary_and_import_drops_it(gfxmon, summarised):
    copy = shutil.copy(summarised, gfxmon.home() / "copy.gfxmon")
    gfxmon.cli("rm", summarised)
    assert rows(gfxmon.json("import", copy)["path"], "SELECT * FROM summary") == []

    patch(copy, root_of(copy, "frames"), b"\xff")
    shutil.move(copy, summarised)
    assert "[CAPTURE_UNREADABLE]" in gfxmon.try_cli("list").stderr


def test_the_recorder_stores_a_summary_too(manual):
    report, _ = manual.profile("draw-glx", "open", "burst=10000")
    assert rows(report["path"], "SELECT value FROM summary") == [(10000,)]
    patch(report["path"], root_of(report["path"], "frames"), b"\xff")
    assert listed_frames(manual) == 10000
