"""A page's graphs of frame times, with their layers and tracks, in Chromium."""
import random
from itertools import accumulate

import pytest
from pytest import approx
from selenium.webdriver import Keys

from graphed import DROPPED, STUTTER, STUTTER_FIGURES, graphed_capture
from rig import until
from runs import capture_of_many_frames
from studio import copy, drawn_frames, page_of
from synthetic import Capture

pytest_plugins = ["studio"]


def test_the_graph_zooms_by_drag_wheel_keys_and_buttons(studio, browser, staged):
    browser.open(page_of(studio, staged))
    assert browser.view() == (0, 10)
    at_4_s, y = browser.middle(browser.find("path.mark"))
    second = browser.box(browser.find("path.gap"))["width"] / 0.3

    browser.drag(at_4_s, y, second)
    assert browser.view() == approx((4, 5), abs=0.05)
    browser.drag(at_4_s, y, -second, modifiers=8)  # Shift
    assert browser.view() == approx((4.1, 5.1), abs=0.05)
    browser.click(browser.named("button", "Reset"))
    assert browser.view() == (0, 10)

    browser.mouse("Wheel", *browser.middle(browser.find("path.mark")), deltaX=0, deltaY=-200)
    until(lambda: browser.view() != (0, 10), "the wheel")
    assert browser.view() == approx((2, 7), abs=0.05)

    browser.click(browser.find(".graph svg"))
    for key, view in (("0", (0, 10)), ("+", (2.5, 7.5)), (Keys.RIGHT, (3.5, 8.5)), ("-", (0, 10))):
        browser.press(key)
        assert browser.view() == view
    for key, tip in ("n", "201: 50.00"), ("n", "597: 80.00"), ("p", "201: 50.00"):
        browser.press(key)
        assert browser.text(".tip").startswith(f"Frame {tip} ms")


def test_a_listed_stutter_leads_to_its_place_in_the_graph(studio, browser, staged):
    browser.open(page_of(studio, staged))
    assert [row[:3] for row in browser.rows("#stutters")[1:]] == [
        ["Frame 597", "6.000 s", "80.0 ms"], ["Frame 201", "2.000 s", "50.0 ms"]]
    browser.click(browser.named("td a", "Frame 201"))
    assert browser.view() == (1.7, 2.35)
    assert 0 < browser.run("return arguments[0].getBoundingClientRect().top",
                           browser.find(".graph svg")) < 300
    assert browser.hover(browser.find("path.stutter")) == [
        "Frame 201: 50.00 ms", "At 2.000 s", f"Stutter: {browser.text('#cause0 h3')}"]


def test_a_dip_is_shaded_and_told(studio, browser, staged):
    browser.open(page_of(studio, copy(staged, "dipping", [10] * 600 + [25] * 160 + [10] * 600)))
    band, plot = (browser.box(browser.find(each)) for each in ("path.dip", ".graph > svg > .grid"))
    assert ((band["x"] - plot["x"]) / plot["width"], band["width"] / plot["width"]) == approx(
        (6 / 16, 4 / 16), abs=0.02)
    assert browser.hover(browser.find("path.dip"))[-1].endswith(f" s: {browser.text('#dips h3')}")
    assert "it ran at 40 fps instead of 100" in browser.text("#dips")


@pytest.fixture(scope="module")
def graphed(studio):
    return graphed_capture().save(studio.directory / "graphed.gfxmon")


def choose(browser, *labels):
    browser.run("document.querySelector('.choices').open = true")
    for label in labels:
        browser.click(browser.named(".graph label", label))


def painted_ms(browser, seconds, times_ms):
    """For each of these heights in the first graph, the key of the part that is on top there."""
    plot = browser.box(browser.find(".graph > svg > .grid"))
    labels = browser.texts(".graph > svg text", "textContent")
    top_ms = max(float(label[:-3]) for label in labels if label.endswith(" ms"))
    start, end = browser.view()
    x = plot["x"] + plot["width"] * (seconds - start) / (end - start)
    return [browser.run("""
        const part = document.elementsFromPoint(...arguments).find(each => each.matches('.part'));
        return part && all(document, 'li.part').find(
            key => key.style.cssText === part.style.cssText).textContent""",
                        x, plot["y"] + (plot["height"] - 1) * (1 - ms / top_ms)) for ms in times_ms]


def test_a_frames_parts_are_stacked_and_the_other_figures_are_lines(studio, browser, graphed):
    parts = ["Running", "Waiting for a CPU", "Blocked"]
    browser.open(page_of(studio, graphed))
    assert browser.texts(".graph > .legend li") == [*parts, "Not divided", "Dropped", "Stutters"]
    assert painted_ms(browser, 7, [3.5, 4.5, 9.5, 11]) == [*parts, None]
    assert not browser.texts(".graph > svg .line")

    browser.click(browser.named("td a", f"Frame {STUTTER}"))
    assert browser.text(".tip").splitlines()[3:] == STUTTER_FIGURES
    assert painted_ms(browser, 2.025, [4, 6, 44, 46, 52]) == [*parts[:2], *parts[1:], None]
    browser.press(".")
    assert browser.text(".tip").splitlines()[::2][:2] == [f"Frame {STUTTER + 1}: 10.00 ms",
                                                          "Running: 4.00 ms"]
    browser.press("0")
    marker = browser.box(browser.find("path.marker"))
    browser.drag(marker["x"] - 10, marker["y"] - 50, 30)
    tip = browser.hover(browser.find("path.marker"))
    assert (tip[0], tip[-1]) == (f"Frame {DROPPED}: 10.00 ms", "Dropped")

    choose(browser, "GPU time")
    assert painted_ms(browser, 4, [9.5, 11]) == ["Blocked", None]
    line, stack = (browser.box(browser.find(f".graph > svg .{kind}")) for kind in ("line", "part"))
    assert (stack["bottom"] - line["y"]) / stack["height"] == approx(0.7, abs=0.02)
    choose(browser, "Parts of each frame")
    assert browser.texts(".graph > .legend li") == ["Frames", "GPU time", "Dropped", "Stutters"]


def test_tracks_follow_the_graph_and_tell_their_values(studio, browser, graphed):
    browser.open(page_of(studio, graphed))
    assert browser.texts(".track .title") == ["CPU use (% of one CPU)", "Memory (MiB)",
                                              "Temperature (°C)"]
    choose(browser, "Temperature", "Busiest threads", "Other programs")
    assert "GPU load: not measured: the program used no GPU" in browser.text(".choices")
    machine = browser.facts("#machine")
    assert machine["Of that, another program"].startswith("340%") and "Screen" in machine

    def rival():
        line, plot = (browser.box(browser.find(selector)) for selector in (
            ".track:last-child > svg .line", ".graph > svg > .grid"))
        return (line["x"] - plot["x"]) / plot["width"], line["width"] / plot["width"]

    assert rival() == approx((0.2, 0.1), abs=0.005)
    browser.hover(browser.find(".track:last-child > svg .line"))
    assert browser.texts(".track li.line") == [
        "This program 40%", "Everything else 350%", "This program 200 MiB", "<b>game 38%",
        "another program 340%"]
    browser.drag(*browser.middle(browser.find(".track:last-child > svg .line")), 200)
    start, end = browser.view()
    assert start == approx(2.5, abs=0.02) and rival() == approx((0, 0.5 / (end - start)), abs=0.01)


def test_a_page_has_no_rivals_name_and_no_time_of_a_key_press(studio, graphed):
    page = studio.cli("report", graphed, "--html", "-")
    named = studio.cli("report", graphed, "--html", "-", "--with-names")
    assert "my-diary" not in page and ">my-diary</span>" in named

    later = graphed_capture(key_at=700).save(studio.directory / "later.gfxmon")
    assert "Input to present</dt>\n<dd>average 3.00" in page
    assert studio.cli("report", later, "--html", "-") == page
    assert studio.cli("report", later, "--html", "-", "--with-names") == named


def test_merged_frames_and_readings_keep_their_parts_and_peaks(studio, browser):
    capture = graphed_capture(seconds=1000).change(
        "UPDATE frames SET cpu_us = NULL WHERE rowid > 50000 AND rowid % 2;"
        "UPDATE series_values SET value = value + rowid % 7 * 1e5 WHERE series = 1 AND rowid > 9")
    browser.open(page_of(studio, capture.change("""
        INSERT INTO series_values SELECT time_ns + i * 1e12, series, value FROM series_values,
            (SELECT 1 AS i UNION SELECT 2) WHERE series = 1""").save(studio.directory / "long")))
    assert "the frames are merged into " in browser.text(".graph")
    assert painted_ms(browser, 250, [3.5, 4.5, 9.5]) == ["Running", "Waiting for a CPU", "Blocked"]
    assert painted_ms(browser, 750, [1.5, 4.5, 5.5]) == ["Running", "Blocked", "Not divided"]
    assert ", in steps of " in browser.texts(".track .title")[0]
    assert len(browser.texts("path.marker", "tagName")) == 1

    browser.click(browser.named("td a", f"Frame {STUTTER}"))
    assert browser.text(".tip").splitlines()[3:] == STUTTER_FIGURES
    assert "Everything else 5 to 350%" in browser.texts(".track li.line")


def test_a_graph_says_why_it_lacks_a_layer_or_the_tracks(studio, browser):
    capture = Capture([10] * 100).change(
        "INSERT INTO notes VALUES ('NO_GPU_TIMES', 'the <b>layer was refused')")
    browser.open(page_of(studio, capture.save(studio.directory / "bare.gfxmon")))
    choose(browser)
    reasons = dict(line.split(": not measured: ") for line in browser.texts(".choices p"))
    assert [*reasons] == ["Parts of each frame", "In present", "GPU time", "Until displayed",
                          "Sensors and memory"]
    assert "the <b>layer was refused" in reasons["GPU time"] and not browser.texts(".choices label")


def test_a_million_frames_are_small_and_keep_their_spike(studio, browser):
    page = page_of(studio, capture_of_many_frames(studio, 1_000_000))
    assert page.stat().st_size < 2_000_000
    browser.open(page)
    assert "Every stutter is drawn by itself" in browser.text(".graph")

    for _ in range(3):
        spike, band = (browser.box(browser.find(f"path.{kind}"))
                       for kind in ("stutter", "ordinary"))
        assert spike["width"] >= 1.9 and spike["height"] > 3 * band["height"]
        assert browser.hover(browser.find("path.stutter"))[0] == "Frame 500100: 250.00 ms"
        x, y = browser.middle(browser.find("path.stutter"))
        browser.drag(x - 30, y, 60)
    start, end = browser.view()
    assert start < 2000.396 < end < start + 2


def test_thinning_keeps_close_stutters_and_spikes_that_are_none(studio, browser, staged):
    generator = random.Random(1)
    times = [round(generator.uniform(1, 2), 3) for _ in range(250_000)]
    spikes = {frame: 4.5 for frame in range(1000, 250_000, 1000)} | {70_500: 90, 70_502: 30}
    for frame, ms in spikes.items():
        times[frame - 1] = ms
    path = copy(staged, "noisy", times)

    browser.open(page_of(studio, path))
    drawn = drawn_frames(browser)
    assert len(drawn) < 25_000 and "the frames are merged into " in browser.text(".graph")
    assert {frame: drawn.get(frame) for frame in spikes} == spikes
    assert drawn == {frame: times[frame - 1] for frame in drawn}

    browser.open(page_of(studio, path, "--to", 30))
    assert list(drawn_frames(browser).values()) == [
        ms for ms, end in zip(times, accumulate(times)) if end <= 30_000]
