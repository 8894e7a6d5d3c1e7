"""No command loses a capture or another file that the user did not mean."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from rig import change, until, with_mounts
from runs import remembered

FRAMES = [10] * 40


def listed(rig):
    return [capture["id"] for capture in rig.json("list")]


def last(rig):
    return rig.json("report", "last")["id"]


def path_of(rig, capture):
    return Path(rig.json("report", capture)["path"])


def record(rig, *options, frames=7):
    return rig.json("run", *options, "draw-glx", "open", f"frames={frames}")


def test_rm_resolves_all_its_words_first_and_says_what_went(gfxmon, runs):
    first, second, third = (runs.keep(FRAMES) for _ in range(3))
    gfxmon.refusal("NO_SUCH_CAPTURE", "rm", first, "no-such-game")
    line, = gfxmon.cli("rm", third, "last").splitlines()
    assert line.startswith(f"Removed {third}: game, ") and line.endswith(", 41 frames.")
    assert listed(gfxmon) == [first, second]
    assert [capture["id"] for capture in gfxmon.json("rm", "last", first)] == [second, first]


def test_rm_takes_force_for_an_ambiguous_name_or_a_pin(gfxmon, runs):
    first, second, other = runs.keep(FRAMES), runs.keep(FRAMES), runs.keep(FRAMES, name="other")
    assert f"{second}, {first}" in gfxmon.refusal("CAPTURE_AMBIGUOUS", "rm", "other", "game")
    gfxmon.cli("name", first, "other")
    gfxmon.refusal("CAPTURE_AMBIGUOUS", "rm", "other")
    gfxmon.cli("pin", other)
    for word in other, "last", path_of(gfxmon, other):
        gfxmon.refusal("CAPTURE_PINNED", "rm", first, word)
    assert listed(gfxmon) == [first, second, other]

    gfxmon.cli("rm", "--force", "game", other)
    assert listed(gfxmon) == [first]


def test_a_name_that_is_also_a_file_is_ambiguous_only_if_that_is_a_capture(gfxmon, runs):
    kept, file = runs.keep(FRAMES), gfxmon.home() / "game"
    shutil.copy(runs.add(FRAMES * 2), file)
    gfxmon.refusal("CAPTURE_AMBIGUOUS", "rm", "game")
    result = gfxmon.try_cli("report", "game")
    assert "Frames      81" in result.stdout and kept in result.stderr
    gfxmon.cli("rm", "--force", "game")
    assert listed(gfxmon) == [kept] and not file.exists()

    shutil.copy("/bin/true", file)
    gfxmon.cli("rm", "game")
    assert listed(gfxmon) == [] and file.exists()


def test_rm_fails_unless_the_history_takes_the_run(gfxmon, runs):
    first, second, third = (path_of(gfxmon, runs.keep(FRAMES)) for _ in range(3))
    history = first.with_name("history.db")
    history.write_text("damaged" * 100)
    for word in first.stem, first:
        gfxmon.refusal("HISTORY_UNUSABLE", "rm", word)
    gfxmon.refusal("NOT_A_CAPTURE", "rm", history)
    assert "missing from the history" in gfxmon.try_cli("rm", "--force", third).stderr
    assert listed(gfxmon) == [first.stem, second.stem]

    history.unlink()
    gfxmon.cli("rm", first)
    assert first.stem in [run["id"] for run in gfxmon.json("history", "game")]


def test_root_leaves_no_history_of_its_own_among_a_users_captures(manual, runs):
    file = runs.add(FRAMES)
    file.chmod(0o644)
    path = Path(manual.json("import", file, user="nobody")["path"])
    manual.cli("rm", path)
    assert list(path.parent.iterdir()) == []


def test_last_is_what_was_imported_last_however_old_it_is(manual, runs):
    own, older, old = record(manual), runs.add(FRAMES, run="abc"), runs.add(FRAMES * 2, run="abc")
    log = manual.home() / "game.csv"
    manual.cli("export", old, "--format", "mangohud", "-o", log)
    for file in old, older, log, old, own["path"], log:
        assert manual.json("import", file)["id"] == last(manual)
    assert record(manual)["id"] == last(manual)


def test_last_is_the_program_that_began_to_draw_last(rig):
    slow = rig.draw("glx", "open wait frames=30").reach_wait()
    rig.await_code(slow.pid, "ATTACHED")
    rig.report(rig.draw("egl", "open frames=30").finish())
    assert rig.report(slow.resume().finish())["id"] == last(rig)


@pytest.mark.parametrize("code, spoil", [
    ("CAPTURE_UNREADABLE", lambda path: os.truncate(path, 9000)),
    ("NOT_A_CAPTURE", lambda path: os.truncate(path, 0)),
    ("CAPTURE_TOO_NEW", lambda path: change(path, "PRAGMA user_version = 1000"))])
def test_last_does_not_pass_over_a_capture_that_cannot_be_read(manual, code, spoil):
    good, bad = record(manual), record(manual)
    until(lambda: len(remembered(manual)) == 2, "the history")
    spoil(bad["path"])
    assert bad["id"] in manual.refusal(code, "report", "last")
    if code == "CAPTURE_TOO_NEW":
        manual.refusal(code, "rm", "last")
    assert bad["id"] in manual.cli("rm", "last", *["--force"] * (code == "CAPTURE_TOO_NEW"))
    assert last(manual) == good["id"]


def test_last_does_not_pass_over_a_start_that_failed(manual):
    good = record(manual)
    manual.refusal("PROGRAM_NOT_FOUND", "run", "no-such-game")
    for command in "report", "rm", "pin":
        message = manual.refusal("LAST_CAPTURE_MISSING", command, "last")
        assert "no-such-game" in message and good["id"] in message
    assert record(manual)["id"] == last(manual)


def test_last_does_not_pass_over_a_capture_that_was_discarded(rig):
    game = rig.draw("glx", "open frames=30 wait").reach_wait()
    good = rig.report(game)
    rig.await_code(rig.draw("egl", "open frames=5").finish().pid, "CAPTURE_DISCARDED")
    rig.report(game.resume().finish())

    # That one came and went while the game ran.
    result = rig.try_cli("report", "last", "--json")
    assert good["id"] in result.stdout and "draw-egl" in result.stderr
    rig.refusal("LAST_CAPTURE_MISSING", "rm", "last")

    rig.await_code(rig.draw("glx", "open frames=5").finish().pid, "CAPTURE_DISCARDED")
    assert "CAPTURE_DISCARDED" in rig.refusal("LAST_CAPTURE_MISSING", "compare", good["id"], "last")
    rig.cli("reset", "--yes")
    assert os.listdir(Path(good["path"]).parent) == []


def test_last_does_not_pass_over_a_capture_for_which_the_disk_had_no_room(idle):
    captures = idle.state / "captures"
    captures.mkdir()
    idle.start_daemon(prefix=with_mounts(f"mount -t tmpfs -o size=4k,mode=711 none {captures} && "
                                         f"head -c 4096 /dev/zero > {captures}/filler"))
    idle.await_code(idle.draw("glx", "open frames=40").finish().pid, "CAPTURE_UNWRITABLE")
    inside = ["nsenter", "--mount", "--target", idle.daemon.pid]
    assert "UNWRITABLE" in idle.refusal("LAST_CAPTURE_MISSING", "report", "last", prefix=inside)

    note = Path(f"/proc/{idle.daemon.pid}/root{captures}/0/last-missing")
    note.unlink()
    idle.refusal("CAPTURE_UNWRITABLE", "run", "true", prefix=inside)
    idle.refusal("LAST_CAPTURE_MISSING", "report", "last", prefix=inside)


@pytest.fixture
def writers(manual):
    """Each command that writes a file, without that file's name, by the kind of file."""
    capture = manual.json("run", "draw-glx", "open", "frames=3", "burn=100", "frames=3")["id"]
    manual.cli("run", "-o", "job", "compute-opencl", "open", "scale=2")
    change(manual.home() / "job", "INSERT INTO minutes (kind, subject, scope, minute, count) "
                                  "VALUES ('gaps', 0, 'lost', 0, 1)")
    kinds = {"capture": [["run", "draw-glx", "open", "frames=3"]],
             "bundle": [["doctor", "--bundle"]]}
    for line in manual.cli("completion", "words", "export", "--format", "").splitlines():
        name = line.split()[0]
        words = ["export", "job" if name in ("kernels", "minutes") else capture, "--format", name]
        kinds.setdefault(name.removesuffix("-wall"), []).extend(
            [[*words, "-o"], [*words, "--json", "-o"]])
    kinds["html"] += [["report", capture, "--html"], ["compare", capture, capture, "--html"]]
    return kinds


def with_file(words, file):
    return ["run", "-o", file, *words[1:]] if words[0] == "run" else [*words, file]


def test_each_output_replaces_its_own_kind_or_an_empty_file_and_nothing_else(manual, writers):
    home = manual.home()
    for kind, commands in writers.items():
        (home / kind).touch()
        for words in commands + commands[:1]:
            manual.cli(*with_file(words, kind))
            assert (home / kind).stat().st_size, words

    shutil.copy(manual.bin / "draw-glx", home / "game")
    (home / "notes").write_text("chapter 1\n")
    (home / "budget.csv").write_text("item;price\nbread;EUR 2\n")
    (home / "index.html").write_text("<!DOCTYPE html>\n<html lang=\"en\">\n<p>gfxmon</p>\n")
    (home / "link").symlink_to("game")
    change(home / "other.db", "CREATE TABLE info (key, value)")
    files = {name: (home / name).read_bytes() for name in (
        *writers, "game", "notes", "budget.csv", "index.html", "link", "other.db")}
    for kind, commands in writers.items():
        for name in files.keys() - {kind}:
            manual.refusal("FILE_IN_THE_WAY", *with_file(commands[-1], name))
    manual.refusal("FILE_IN_THE_WAY", "attach", os.getpid(), "-o", "game")
    assert files == {name: (home / name).read_bytes() for name in files}


def test_no_output_goes_among_the_captures(manual):
    capture = Path(record(manual)["path"])
    manual.cli("pin", "last")
    (manual.home() / "store").symlink_to(capture.parent)
    (manual.home() / "pin").symlink_to(f"{capture}-pinned")
    manual.stop_daemon()
    before = {path: path.read_bytes() for path in capture.parent.iterdir()}
    for words in ["run", "true"], ["report", capture, "--html"], ["doctor", "--bundle"]:
        for file in capture, f"{capture}-pinned", f"store/{capture.name}", "store/new":
            manual.refusal("FILE_IN_THE_WAY", *with_file(words, file))
    manual.refusal("FILE_IN_THE_WAY", "report", capture, "--html", "pin")
    assert before == {path: path.read_bytes() for path in capture.parent.iterdir()}

    (manual.home() / "captures/2026").mkdir(parents=True)
    manual.cli("report", capture, "--html", "captures/2026/page.html")


def test_pipes_and_devices_take_any_output(manual):
    pipe, copy = manual.home() / "pipe", manual.home() / "copy"
    os.mkfifo(pipe)
    reader = manual.start("cp", pipe, copy)
    recorded = record(manual, "-o", pipe)
    reader.finish()
    assert manual.json("report", copy)["id"] == recorded["id"]

    program = manual.draw("glx", "open wait frames=9").reach_wait()
    reader = manual.start("cp", pipe, copy)
    manual.cli("attach", program.pid, "--background", "-o", pipe)
    program.resume().finish()
    reader.finish()
    assert manual.json("report", copy)["frames"] == 9

    record(manual, "-o", "/dev/null")
    manual.cli("doctor", "--bundle", "/dev/null")
    assert manual.cli("export", "last", "--format", "frames", "-o", "/dev/stdout")
    assert pipe.is_fifo() and Path("/dev/null").is_char_device()


def test_a_failed_start_never_replaces_a_good_capture(manual):
    output = manual.home() / "out.gfxmon"
    manual.cli("run", "-o", output, "true")
    record(manual, "-o", output)
    good = output.read_bytes()
    for command, status in (("no-such-game", 1), ("true", 1), ("draw-glx open exit=7", 7),
                            ("draw-glx open frames=3 exit=7", 7)):
        result = manual.try_cli("run", "-o", output, *command.split())
        assert result.returncode == status and output.read_bytes() == good
    assert "keeps its earlier capture" in result.stderr and "draw-glx (pid" in result.stderr

    program = manual.draw("glx", "open wait").reach_wait()
    result = manual.try_cli("attach", program.pid, "--duration", 0.01, "-o", output)
    assert result.returncode == 1 and output.read_bytes() == good
    manual.cli("attach", program.pid, "--background", "-o", output)
    program.resume().finish()
    until(lambda: not output.is_symlink(), "the end")
    assert output.read_bytes() == good

    manual.cli("pin", output)
    manual.refusal("FILE_IN_THE_WAY", "run", "-o", output, "true")


def test_a_link_to_a_missing_file_does_not_lead_into_the_store(manual):
    record(manual)
    inside = manual.state / "captures/0/page.html"
    (manual.home() / "page.html").symlink_to(inside)
    manual.refusal("FILE_IN_THE_WAY", "report", "last", "--html", "page.html")
    assert not inside.exists()


def test_a_file_that_appears_during_the_run_stays(manual):
    command = manual.start("gfxmon", "run", "-o", "out", "draw-glx", "open", "frames=7", "wait",
                           stderr=subprocess.PIPE).reach_wait()
    (manual.home() / "out").write_text("results")
    assert b"FILE_IN_THE_WAY" in command.resume().finish(status=1).errors
    assert (manual.home() / "out").read_text() == "results"


def test_an_output_that_fails_half_way_leaves_the_earlier_one(manual):
    record(manual)
    disk = manual.home() / "disk"
    disk.mkdir()
    small = manual.start(*with_mounts(f"mount -t tmpfs -o size=1m none {disk}"),
                         "draw-glx", "wait").reach_wait()
    inside = ["nsenter", "--mount", "--target", small.pid]
    seen = Path(f"/proc/{small.pid}/root{disk}")
    commands = {"frames": ["export", "last", "--format", "frames", "-o"],
                "page": ["report", "last", "--html"], "bundle": ["doctor", "--bundle"]}
    for name, words in commands.items():
        manual.cli(*words, disk / name, prefix=inside)
    subprocess.run(["cp", "/dev/zero", seen / "filler"], stderr=subprocess.DEVNULL)

    before = {path: path.read_bytes() for path in seen.iterdir()}
    manual.cli("run", "draw-glx", "open", "frames=500")
    for name, words in commands.items():
        manual.refusal("FILE_UNWRITABLE", *words, disk / name, prefix=inside)
    assert before == {path: path.read_bytes() for path in seen.iterdir()}


def test_a_replaced_export_keeps_its_owner_its_permissions_and_the_links_to_it(manual):
    record(manual)
    file, link = manual.home() / "frames.csv", manual.home() / "link"
    manual.cli("export", "last", "--format", "frames", "-o", file)
    link.symlink_to(file)
    file.chmod(0o660)
    shutil.chown(file, "nobody")

    manual.cli("export", "last", "--format", "frames", "--json", "-o", link)
    assert link.is_symlink() and file.read_text().startswith("{")
    assert (file.owner(), file.stat().st_mode & 0o777) == ("nobody", 0o660)
