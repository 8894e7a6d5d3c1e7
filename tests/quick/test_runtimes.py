"""What a report says of language runtimes: their versions, collections and unnamed code."""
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
