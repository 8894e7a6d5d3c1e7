"""A program's runs over time, and what changed between them."""
import glob
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from rig import change, every, innermost, until
from runs import SAMPLED, driver, remembered, wandering


def play(runs, ms, version="Mesa 1", **info):
    return runs.keep(wandering(runs.count, 1000, ms, step=0.01), driver(version), **info)


def regressions(rig):
    return [run["regression"] and run["regression"]["runs"] for run in rig.json("history", "game")]


def roles(path):
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as capture:
        return dict(capture.execute("SELECT file, role FROM builds"))


def test_a_slowdown_after_a_change_of_driver_is_noticed(gfxmon, runs):
    for ms, version in zip((10, 10.2, 9.8, 11.5, 11.3), ["Mesa 1"] * 3 + ["Mesa 2"] * 2):
        play(runs, ms, version)
    history = gfxmon.json("history", "GAME")
    assert [run["changes"] for run in history] == [
        [], [], [], [{"aspect": "driver", "from": "Mesa 1", "to": "Mesa 2"}], []]
    assert regressions(gfxmon) == [None, None, None, 1, 2]
    for words in (["history"], ["history", "game"]):
        assert ("game has run 14% slower since the driver changed (first seen on 2024-10-08: "
                "driver Mesa 1 → Mesa 2).") in gfxmon.cli(*words)


def test_no_regression_without_a_change_or_for_a_small_one_or_a_gain(gfxmon, runs):
    for ms, version in ((10, "a"), (10, "a"), (13, "a"), (8, "b"), (8, "b"), (8.3, "c")):
        play(runs, ms, version)
    assert regressions(gfxmon) == [None] * 6


def test_a_later_change_that_makes_no_difference_keeps_the_verdict(gfxmon, runs):
    for ms, version, kernel in ((10, "a", "6.1"), (13, "b", "6.1"), (13, "b", "6.2"),
                                (10, "c", "6.2")):
        play(runs, ms, version, machine__kernel=kernel)
    assert regressions(gfxmon) == [None, 1, 2, None]


def test_a_slowdown_that_began_later_is_not_the_changes(gfxmon, runs):
    for ms, version in [(10, "a")] * 2 + [(10, "b")] * 2 + [(13, "b")] * 10:
        play(runs, ms, version)
    assert regressions(gfxmon) == [None] * 14


def test_a_change_of_kernel_counts_and_one_of_the_windows_size_does_not(gfxmon, runs):
    def play_at(ms, width, kernel):
        runs.keep([ms] * 200, f"INSERT INTO surface_states VALUES (1, 1, {width}, 600, NULL)",
                  machine__kernel=kernel)

    play_at(10, 800, "6.1")
    play_at(20, 1600, "6.2")
    play_at(12, 800, "6.2")
    assert regressions(gfxmon) == [None, None, 1]


def test_a_run_from_another_machine_hides_no_change_and_is_none(gfxmon, runs):
    play(runs, 10)
    play(runs, 30, "Other", machine__cpu="Another CPU")
    play(runs, 10)
    play(runs, 30, "Other", machine__cpu="Another CPU")
    play(runs, 12, "Mesa 2")
    assert regressions(gfxmon) == [None, None, None, None, 1]
    assert gfxmon.json("history", "game")[2]["changes"] == []


def test_a_rebuilt_program_is_a_change_and_the_same_one_is_not(manual):
    def record():
        """A program's files can be read only while it runs."""
        command = manual.start("gfxmon", "run", game, "open", "frames=5", "wait").reach_wait()
        path = manual.reports(innermost(command.pid))[0]["path"]
        until(lambda: {"program", "driver"} <= set(roles(path).values()), "the builds")
        command.resume().finish()

    game = shutil.copy(manual.bin / "draw-vulkan", manual.directory / "game")
    record()
    record()
    (manual.directory / "note").write_bytes(
        b"\4\0\0\0\x14\0\0\0\3\0\0\0GNU\0" + b"\xab" * 20)
    subprocess.check_call(["objcopy", "--update-section", ".note.gnu.build-id=note", game],
                          cwd=manual.directory)
    record()
    assert [[(each["aspect"], each["to"]) for each in run["changes"]]
            for run in manual.json("history", "game")] == [[], [], [("build", "abababab")]]
    assert re.fullmatch(r"Mesa [\d.]+", manual.json("history")[-1]["setup"]["driver"])


def test_a_vulkan_driver_that_was_only_loaded_is_no_change(rig):
    def record():
        program = rig.draw("vulkan", "open pace=5000 frames=40 wait").reach_wait()
        path = rig.report(program)["path"]
        until(lambda: roles(path).get("libvulkan_radeon.so") == "dormant", "the device's driver")
        return rig.report(program.resume().finish())["path"]

    old, new = record(), record()
    change(new, "UPDATE builds SET build_id = 'ab', version = 'Mesa 99' WHERE file LIKE '%radeon%'")
    assert rig.json("compare", old, new)["differences"] == []
    change(new, "UPDATE builds SET build_id = 'cd' WHERE file LIKE '%lvp%'")
    assert rig.json("compare", old, new)["differences"] == ["driver"]


def test_a_gl_driver_that_is_on_no_stack_is_no_change(manual):
    paths = [manual.profile("draw-glx", "open=400x400", "frames=300")[0]["path"] for _ in range(2)]
    for path, version in zip(paths, ("535.1", "550.2")):
        change(path, "INSERT INTO builds VALUES "
                     f"('libnvidia-eglcore.so.{version}', 'driver', NULL, '{version}')")
    assert manual.json("compare", *paths)["differences"] == []


def test_another_driver_of_the_same_version_is_a_change(gfxmon, runs):
    for name, ms in (("radeon", 10), ("lvp", 90)):
        runs.keep([ms] * 200, "DELETE FROM builds WHERE role = 'driver'; INSERT INTO builds VALUES "
                              f"('libvulkan_{name}.so', 'driver', 'Mesa 1', '{name}')")
    assert "Mesa 1 (libvulkan_radeon.so) → Mesa 1 (libvulkan_lvp.so)" in gfxmon.json(
        "history", "game")[1]["regression"]["message"]


def native(path, **info):
    return {"executable": path, "name": os.path.basename(path), **info}


def script(path, interpreter="/usr/bin/python3.11", **info):
    return native(path, executable=interpreter, program_path=path, **info)


HEROIC = {"flatpak_id": "com.heroicgameslauncher.hgl"}
DIFFERENT_PROGRAMS = [
    (native("/games/one/game.x86_64"), native("/games/two/game.x86_64")),
    (native("/games/Portal/hl"), native("/games/Portal 2/hl")),
    (script("/games/one/main.py"), script("/games/two/main.py")),
    (native("/steam/steamed", steam_app_id=1), native("/steam/steamed", steam_app_id=2)),
    (native("/app/bin/flat", flatpak_id="org.a.A"), native("/app/bin/flat", flatpak_id="org.b.B")),
    (native("/games/one/runner", **HEROIC), native("/games/two/runner", **HEROIC))]
SAME_PROGRAMS = [
    (native("/tmp/.mount_GameAb1x9Z/usr/bin/a"), native("/tmp/.mount_GameZZ0q2k/usr/bin/a")),
    (native("/opt/game-1.9.2/b"), native("/opt/game-1.10/b")),
    (native("/snap/game/41/bin/c"), native("/snap/game/107/bin/c")),
    (native(f"/nix/store/{'a' * 32}-game/bin/d"), native(f"/nix/store/{'7' * 32}-game/bin/d")),
    (script("/games/e.py"), script("/games/e.py", "/opt/pypy/bin/pypy")),
    (native("/disk/one/f", steam_app_id=3), native("/other/renamed", steam_app_id=3)),
    (native("/app/bin/g", flatpak_id="org.g.G"), native("/app/lib/g", flatpak_id="org.g.G"))]


@pytest.mark.parametrize("pairs, are_same", [(DIFFERENT_PROGRAMS, False), (SAME_PROGRAMS, True)])
def test_a_program_is_known_by_its_app_id_or_its_file(gfxmon, runs, pairs, are_same):
    for old, new in pairs:
        ids = [play(runs, 10, "Mesa 1", **old), play(runs, 14, "Mesa 2", **new)]
        history = gfxmon.json("history", new["name"])
        assert [run["id"] for run in history] == ids
        assert bool(history[1]["regression"]) == bool(history[1]["changes"]) == are_same, new
        assert gfxmon.cli("history", new["name"]).count("STARTED") == (1 if are_same else 2)


def test_namesakes_are_told_apart_and_their_paths_stay_out_of_comparisons(gfxmon, runs):
    ids = [play(runs, 10, **native(f"/secret/{folder}/game")) for folder in ("one", "two")]
    assert "game (/secret/one/game)" in gfxmon.cli("history")
    assert [run["id"] for run in gfxmon.json("history", "/secret/two/game")] == ids[1:]
    assert "secret" not in gfxmon.cli("compare", *ids, "--json") + gfxmon.cli(
        "compare", *ids, "--html", "-")


def test_real_games_of_one_file_name_have_histories_of_their_own(manual):
    for folder in ("one", "two", "one"):
        (manual.directory / folder).mkdir(exist_ok=True)
        game = shutil.copy(manual.bin / "draw-egl", manual.directory / folder / "game.x86_64")
        manual.cli("run", game, "open", "frames=5")
    first, second, third = (run["program"] for run in manual.json("history", "game.x86_64"))
    assert first == third != second


def test_a_steam_games_launcher_is_no_baseline_for_the_game(gfxmon, runs):
    def play_as(name, ms, version):
        runs.keep([ms] * 200, driver(version) + f"UPDATE builds SET build_id = hex('{name}') "
                  "WHERE role = 'program'", name=name, steam_app_id=5)

    for version, ms in (("a", 10), ("b", 14)):
        play_as("launcher", 2, version)
        play_as("game", ms, version)
    assert regressions(gfxmon) == [None, None, None, 1]


def test_runs_under_the_first_rule_stay_listed_and_are_no_baseline(gfxmon, runs):
    old = [play(runs, ms, version) for ms, version in ((10, "a"), (12, "b"))]
    gfxmon.cli("rm", *old)
    store, = gfxmon.home().rglob("history.db")
    change(store, "UPDATE runs SET record = json_remove(record, '$.rule', '$.program', "
                  "'$.continues', '$.sampled', '$.working_s', '$.frame_cpu_ms')")
    new = [play(runs, ms, version) for ms, version in ((15, "c"), (15, "c"), (19, "d"))]
    assert [run["id"] for run in gfxmon.json("history", "game")] == old + new
    assert regressions(gfxmon) == [None, 1, None, None, 1]
    assert f"The figures before {new[0]} (game) leave out" in gfxmon.cli("history", "game")


def test_captures_that_continue_each_other_are_one_run(gfxmon, runs):
    play(runs, 10)
    first = runs.keep([10] * 300, "DELETE FROM info WHERE key IN ('end_ns', 'end_code')")
    empty = runs.keep([], "DELETE FROM frames", continues=first)
    last = runs.keep([20] * 100, continues=empty)
    gfxmon.cli("rm", empty)
    _, run = gfxmon.json("history", "game")
    assert (run["id"], run["captures"], run["frames"]) == (last, [first, empty, last], 402)
    assert (run["avg_fps"], run["duration_s"], run["max_ms"]) == pytest.approx((80, 5, 20))

    gfxmon.cli("rm", last)
    assert gfxmon.json("history", "game", "--forget") == {"forgotten": 0}
    assert gfxmon.json("history", "game")[1]["id"] == first
    gfxmon.cli("rm", first)
    assert gfxmon.json("history", "game", "--forget") == {"forgotten": 1}
    assert len(gfxmon.json("history", "game")) == 1


def test_a_sampled_log_is_flagged_and_shows_no_regression(gfxmon, runs):
    play(runs, 10)
    runs.keep([50] * 200, driver("Mesa 2") + SAMPLED)
    assert [(run["sampled"], run["regression"]) for run in gfxmon.json("history", "game")] == [
        (False, None), (True, None)]
    assert every("is a sampled log" in gfxmon.cli("history", *name) for name in ([], ["game"]))


def test_a_run_outlives_its_capture_until_it_is_forgotten(gfxmon, runs):
    removed, expired, kept = (play(runs, ms) for ms in (10, 20, 40))
    gfxmon.cli("rm", removed)
    before = gfxmon.json("history", "game")
    os.unlink(gfxmon.json("report", expired)["path"])
    after = gfxmon.json("history", "game")
    assert [(round(run["avg_fps"], -1), run["has_capture"]) for run in after] == [
        (100, False), (50, False), (round(before[2]["avg_fps"], -1), True)]
    assert gfxmon.cli("history", "game").count("deleted") == 2

    assert gfxmon.json("history", "game", "--forget") == {"forgotten": 2}
    assert [run["id"] for run in gfxmon.json("history", "game")] == [kept]


def test_an_empty_history_says_why(gfxmon):
    result = gfxmon.try_cli("history", "nothing")
    assert (result.returncode, result.stdout) == (0, "") and "[NO_HISTORY]" in result.stderr
    assert gfxmon.json("history") == []


def test_a_run_that_is_remembered_while_the_history_is_read_is_listed(manual, runs):
    """The service's history is read first. The user's own is locked, to hold the command there."""
    def has_open(pid, path):
        return any(os.path.realpath(link) == str(path) for link in glob.glob(f"/proc/{pid}/fd/*"))

    play(runs, 10)
    latest = manual.json("run", "draw-glx", "open", "frames=5")["id"]
    until(lambda: latest in remembered(manual), "the record")
    manual.cli("history")
    service, (own,) = manual.state / "captures/0/history.db", manual.home().rglob("history.db")
    with_latest = shutil.copy(service, manual.directory)
    change(service, f"DELETE FROM runs WHERE id = '{latest}'")

    with closing(sqlite3.connect(own)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        command = manual.start("gfxmon", "history", "--json")
        until(lambda: has_open(command.pid, own), "the reading")
        os.replace(with_latest, service)
    assert latest in "".join(command.finish().lines)


def test_a_damaged_or_later_history_is_refused_and_left_alone(gfxmon, runs):
    play(runs, 10)
    gfxmon.cli("history")
    store, = gfxmon.home().rglob("history.db")
    change(store, "PRAGMA user_version = 2")
    assert str(store) in gfxmon.refusal("CAPTURE_TOO_NEW", "history")
    store.write_text("not a database, " * 100)
    assert str(store) in gfxmon.refusal("HISTORY_UNUSABLE", "history")
    store.unlink()
    assert len(gfxmon.json("history", "game")) == 1
