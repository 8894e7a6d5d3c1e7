"""A program's runs over time, and what changed between them."""
import os
import re
import shutil
import subprocess

from rig import change
from runs import driver, wandering


def play(runs, ms, version="Mesa 1", **info):
    return runs.keep(wandering(runs.count, 1000, ms, step=0.01), driver(version), **info)


def regressions(rig):
    return [run["regression"] and run["regression"]["runs"] for run in rig.json("history", "game")]


def test_a_slowdown_after_a_change_of_driver_is_noticed(manual, runs):
    for ms, version in zip((10, 10.2, 9.8, 11.5, 11.3), ["Mesa 1"] * 3 + ["Mesa 2"] * 2):
        play(runs, ms, version)
    history = manual.json("history", "GAME")
    assert [run["changes"] for run in history] == [
        [], [], [], [{"aspect": "driver", "from": "Mesa 1", "to": "Mesa 2"}], []]
    assert regressions(manual) == [None, None, None, 1, 2]
    for words in (["history"], ["history", "game"]):
        assert ("game has run 14% slower since the driver changed (first seen on 2024-10-08: "
                "driver Mesa 1 → Mesa 2).") in manual.cli(*words)


def test_no_regression_without_a_change_or_for_a_small_one_or_a_gain(manual, runs):
    for ms, version in ((10, "a"), (10, "a"), (13, "a"), (8, "b"), (8, "b"), (8.3, "c")):
        play(runs, ms, version)
    assert regressions(manual) == [None] * 6


def test_a_later_change_that_makes_no_difference_keeps_the_verdict(manual, runs):
    for ms, version, kernel in ((10, "a", "6.1"), (13, "b", "6.1"), (13, "b", "6.2"),
                                (10, "c", "6.2")):
        play(runs, ms, version, machine__kernel=kernel)
    assert regressions(manual) == [None, 1, 2, None]


def test_a_slowdown_that_began_later_is_not_the_changes(manual, runs):
    for ms, version in [(10, "a")] * 2 + [(10, "b")] * 2 + [(13, "b")] * 10:
        play(runs, ms, version)
    assert not any(regressions(manual))


def test_a_change_of_kernel_counts_and_one_of_the_windows_size_does_not(manual, runs):
    def play_at(ms, width, kernel):
        runs.keep([ms] * 200, f"INSERT INTO surface_states VALUES (1, 1, {width}, 600, NULL)",
                  machine__kernel=kernel)

    play_at(10, 800, "6.1")
    play_at(20, 1600, "6.2")
    play_at(12, 800, "6.2")
    assert regressions(manual) == [None, None, 1]


def test_a_run_from_another_machine_hides_no_change_and_is_none(manual, runs):
    play(runs, 10)
    play(runs, 30, "Other", machine__cpu="Another CPU")
    play(runs, 10)
    play(runs, 30, "Other", machine__cpu="Another CPU")
    play(runs, 12, "Mesa 2")
    assert regressions(manual) == [None, None, None, None, 1]
    assert manual.json("history", "game")[2]["changes"] == []


def test_a_rebuilt_program_is_a_change_and_the_same_one_is_not(manual):
    game = shutil.copy(manual.bin / "draw-vulkan", manual.directory / "game")
    for _ in range(2):
        manual.cli("run", game, "open", "frames=5")
    (manual.directory / "note").write_bytes(
        b"\4\0\0\0\x14\0\0\0\3\0\0\0GNU\0" + b"\xab" * 20)
    subprocess.check_call(["objcopy", "--update-section", ".note.gnu.build-id=note", game],
                          cwd=manual.directory)
    manual.cli("run", game, "open", "frames=5")
    assert [[(each["aspect"], each["to"]) for each in run["changes"]]
            for run in manual.json("history", "game")] == [[], [], [("build", "abababab")]]
    assert re.fullmatch(r"Mesa [\d.]+", manual.json("history")[-1]["setup"]["driver"])


def test_a_run_outlives_its_capture_until_it_is_forgotten(manual, runs):
    removed, expired, kept = (play(runs, ms) for ms in (10, 20, 40))
    manual.cli("rm", removed)
    before = manual.json("history", "game")
    os.unlink(manual.json("report", expired)["path"])
    after = manual.json("history", "game")
    assert [(round(run["avg_fps"], -1), run["has_capture"]) for run in after] == [
        (100, False), (50, False), (round(before[2]["avg_fps"], -1), True)]
    assert manual.cli("history", "game").count("deleted") == 2

    assert manual.json("history", "game", "--forget") == {"forgotten": 2}
    assert [run["id"] for run in manual.json("history", "game")] == [kept]


def test_an_empty_history_says_why(manual):
    result = manual.try_cli("history", "nothing")
    assert (result.returncode, result.stdout) == (0, "") and "[NO_HISTORY]" in result.stderr
    assert manual.json("history") == []


def test_a_damaged_or_later_history_is_refused_and_left_alone(manual, runs):
    play(runs, 10)
    manual.cli("history")
    store, = manual.home().rglob("history.db")
    change(store, "PRAGMA user_version = 2")
    assert str(store) in manual.refusal("CAPTURE_TOO_NEW", "history")
    store.write_text("not a database, " * 100)
    assert str(store) in manual.refusal("HISTORY_UNUSABLE", "history")
    store.unlink()
    assert len(manual.json("history", "game")) == 1
