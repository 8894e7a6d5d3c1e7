"""What a report says of language runtimes: their versions, collections and unnamed code."""
import pytest

from engine import chain
from synthetic import Call, Capture, runs, waits_for
from test_blame import stalled

COLLECTING = Call("[garbage collection]", None, "system")


def test_a_report_lists_the_runtimes(report):
    capture = Capture([4] * 100)
    for api, version in (("jvm", "17.0.1"), ("itt", None), ("Python", "3.11.2"), ("Lua", None)):
        capture.insert("runtimes", api=api, version=version)
    found = report(capture)
    assert [tuple(each.values()) for each in found["runtimes"]] == [
        ("Java", "17.0.1"), ("Lua", None), ("Python", "3.11.2")]
    assert found["java_version"] == "17.0.1"


def test_a_thread_that_collects_has_the_cause_gc(report):
    stutter, = report(stalled(runs(60, "main", "spawn", COLLECTING)))["stutters"]
    assert chain(stutter) == [("gc", "spawn")]


def test_a_wait_for_a_thread_that_collects_ends_in_gc(report):
    stutter, = report(stalled(waits_for("loader", ("main", "join"),
                                        runs(60, "load", COLLECTING))))["stutters"]
    assert chain(stutter) == [("lock", "join"), ("gc", "load")]


def test_a_finaliser_is_the_scripts_work(report):
    stutter, = report(stalled(runs(60, "main", COLLECTING, "close_level")))["stutters"]
    assert chain(stutter) == [("cpu", "close_level")]


def script(name, language):
    return Call(name, f"[{language}]")


def with_runtimes(capture, *names):
    for name in names:
        capture.insert("runtimes", api=name)
    return capture


@pytest.mark.parametrize("language, code", [
    ("Lua", "garbage-collection-lua"), ("Python", "garbage-collection-python"),
    ("Mono", "garbage-collection-mono")])
def test_the_advice_on_a_collection_is_for_the_runtime_that_collected(report, language, code):
    capture = stalled(runs(60, "main", script("spawn", language), COLLECTING))
    assert report(with_runtimes(capture, "Lua", "Python", "Mono"))["opening"]["advice_code"] == code


def test_work_in_an_unnamed_script_has_its_own_advice(report):
    found = report(with_runtimes(stalled(runs(60, "main", script("[Lua code]", "Lua"))), "Lua"))
    assert found["opening"]["advice_code"] == "script-work"


DOTNET = script("[.NET code]", ".NET")


@pytest.mark.parametrize("runtime, activities, way", [
    (".NET", [runs(60, "main", DOTNET)], "DOTNET_PerfMapEnabled=1"),
    (".NET", [runs(60, "main", "step")], None),
    (".NET", [runs(10, "main", DOTNET), runs(50, "main", Call("Game.Step", None))], None),
    ("Python", [runs(10, script("[Python code]", "Python")), runs(50, script("step", "Python"))],
     None),
    ("IL2CPP", [runs(60, Call("GameAssembly.so+0x10", "GameAssembly.so"))], "gfxmon symbolize"),
    ("IL2CPP", [runs(60, Call("Game_Step_m1", "GameAssembly.so"))], None),
], ids=["unnamed", "only loaded", "a late perf map", "mostly read", "native", "symbolised"])
def test_the_way_to_names_is_told_only_where_they_are_missing(report, runtime, activities, way):
    found = report(with_runtimes(stalled(*activities), runtime))
    told = [note["message"] for note in found["notes"] if note["code"] == "SCRIPT_UNNAMED"]
    assert [way in message for message in told] == [True] * bool(way)


def test_a_program_that_only_marks_frames_gets_no_advice_for_players(report):
    frames = [(10 * index, 4) for index in range(100)] + [(1000, 60)]
    capture = Capture().add_domain("requests", frames + [(1100 + 10 * i, 4) for i in range(100)])
    group, = report(capture.add_profile("game", 1000, runs(60, "main", "parse")))["stutter_groups"]
    assert group["advice"] == "Change the program's own code at that place."
