"""What a report says about the screens."""
import pytest

from synthetic import Capture, at


def add_series(capture, name, screen, values):
    units = {"refresh_period": "ms", "screen_updates": "1/s", "variable_refresh": ""}
    series = capture.insert("series", name=name, subject=screen, unit=units[name])
    for second, value in enumerate(values, 1):
        capture.insert("series_values", time_ns=at(1000 * second), series=series, value=value)


def read(gfxmon, capture, *options):
    """Gives the report's JSON, and the texts of its facts about screens."""
    path = capture.save(gfxmon.home() / "run.gfxmon")
    return gfxmon.json("report", path, *options), [
        line.split(None, 1)[1] for line in gfxmon.cli("report", path, *options).splitlines()
        if line.startswith("  Screen ")]


@pytest.fixture
def capture():
    return Capture([20] * 300, exact_cpu_times=1)


def test_each_screen_has_its_refresh_rate_and_updates(gfxmon, capture):
    add_series(capture, "refresh_period", "HDMI-A-1", [1000 / 59.94] * 5)
    add_series(capture, "screen_updates", "HDMI-A-1", [1, 3])
    add_series(capture, "refresh_period", "DP-1", [6.25] * 5)
    add_series(capture, "variable_refresh", "DP-1", [1] * 5)
    add_series(capture, "screen_updates", "DP-1", [50, 50, 30, 50, 60])

    report, facts = read(gfxmon, capture)
    assert report["screens"] == [
        {"name": "DP-1", "refresh_ms": 6.25, "refresh_hz": 160, "variable_refresh": True,
         "mode_changed": False, "updates_per_s": {"avg": 48, "min": 30, "max": 60, "seconds": 5}},
        {"name": "HDMI-A-1", "refresh_ms": 16.68335, "refresh_hz": 59.94, "variable_refresh": False,
         "mode_changed": False, "updates_per_s": {"avg": 2, "min": 1, "max": 3, "seconds": 2}}]
    assert report["no_screen_updates"] is None
    assert facts == ["DP-1, variable up to 160.00 Hz, 48.0 updates a second (30 to 60) over 5 s",
                     "HDMI-A-1, 59.94 Hz, 2.0 updates a second (1 to 3) over 2 s"]

    gfxmon.cli("export", gfxmon.home() / "run.gfxmon", "--format", "html", "-o", "page.html")
    assert facts[0] in (gfxmon.home() / "page.html").read_text()


def test_of_two_modes_the_one_that_lasted_longer_counts(gfxmon, capture):
    add_series(capture, "refresh_period", "DP-1", [20, 8, 8, 8, 20])
    add_series(capture, "screen_updates", "DP-1", [50] * 5)

    report, (fact,) = read(gfxmon, capture)
    assert (report["screens"][0]["refresh_hz"], report["screens"][0]["mode_changed"]) == (125, True)
    assert fact.startswith("DP-1, 125.00 Hz, in modes from 50.00 to 125.00 Hz, ")


def test_a_screen_without_flips_has_a_period_and_a_reason(gfxmon, capture):
    add_series(capture, "refresh_period", "DP-1", [10] * 5)
    capture.insert("notes", code="NO_SCREEN_UPDATES", message="the noted cause")

    report, facts = read(gfxmon, capture)
    assert report["screens"][0]["updates_per_s"] is None
    assert report["no_screen_updates"]["code"] == "NO_SCREEN_UPDATES"
    assert facts[0] == "DP-1, 100.00 Hz" and "the noted cause" in facts[1]


@pytest.mark.parametrize("via, words", [("run", "three seconds"), ("import", "imported log")])
def test_a_capture_without_a_note_still_says_why_it_has_no_screen(gfxmon, capture, via, words):
    report, (fact,) = read(gfxmon, capture.describe(via=via))
    assert report["screens"] == []
    assert words in fact and words in report["no_screen_updates"]["message"]


def test_a_period_of_zero_is_no_screen(gfxmon, capture):
    add_series(capture, "refresh_period", "DP-1", [0, -1])
    assert read(gfxmon, capture)[0]["screens"] == []
