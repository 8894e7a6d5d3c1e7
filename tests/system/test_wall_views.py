"""Running and waiting together: in the report of a real program, in the page and in the window."""
import pytest
from pytest import approx

from desktop import await_gone, open_window
from rig import some
from studio import page_of
from synthetic import SAMPLE_MS, Call, Capture, runs, waits

pytest_plugins = ["studio"]


@pytest.mark.alone
@pytest.mark.parametrize("threads", ["alone", "worker", "split"])
def test_a_frame_that_mostly_sleeps_leads_with_the_sleep(studio, threads):
    report, (truth,) = studio.profile("requests", 150, threads)
    frames_ns, sleeps_ns = map(int, truth.split())
    domain, = report["frame_domains"]
    first = domain["wall_hotspots"][0]
    assert first["function"] == "fetch"
    assert "sleep" in [wait["kind"] for wait in first["waits"]]
    assert first["percent"] == approx(100 * sleeps_ns / frames_ns, abs=8)
    assert "goes to fetch" in report["opening"]["cost"]

    assert "compact" in [spot["function"] for spot in report["hotspots"]]
    for part in domain, domain["slow"], domain["fast"], *domain["longest"]:
        spots = some(part["hotspots"] + part["wall_hotspots"])
        assert "compact" not in [spot["function"] for spot in spots]


@pytest.fixture(scope="module")
def sleeper(studio):
    """A fifth of each frame runs and the rest sleeps, while another thread runs throughout."""
    frame_ms = 10 * SAMPLE_MS
    starts = [number * frame_ms for number in range(20)]
    capture = Capture(has_waits=1).add_domain("requests", [(start, frame_ms) for start in starts])
    for start in starts:
        capture.add_profile(
            "game", start, runs(0.2 * frame_ms, "main", "parse"),
            waits(0.8 * frame_ms, "sleep", "main", "fetch", Call("usleep", "libc.so.6", "system")))
    capture.add_profile("compactor", 0, runs(20 * frame_ms, "compact"))
    return capture.save(studio.directory / "sleeper.gfxmon")


@pytest.mark.parametrize("scripts", [True, False])
def test_the_page_shows_waiting_and_can_leave_it_out(studio, browser, sleeper, scripts):
    browser.open(page_of(studio, sleeper), scripts=scripts)
    assert "80% goes to fetch, sleeping" in browser.text("#verdict")
    assert browser.texts(".boxes div") == ["thread game", "main in game", "fetch in game",
                                           "usleep in libc.so.6", "[sleeping]", "parse in game"]
    assert "Waiting: the striped part" in browser.text("#flame .legend")
    assert "1 thread ran for something else" in browser.text("#flame")
    if scripts:
        assert browser.hover(browser.named(".boxes div", "main in game"))[0] == \
            "100.0%, 401 ms, of which 321 ms waiting"

    browser.click(browser.find("label[for=only-running]"))
    assert browser.texts(".boxes div") == ["thread compactor", "compact in game", "thread game",
                                           "main in game", "parse in game"]


def test_the_window_shows_waiting_and_can_leave_it_out(desktop, idle, sleeper):
    open_window(desktop, idle, sleeper)
    desktop.find(r"80 ms running and 321 ms waiting; .* fetch \(80%\), sleeping")
    desktop.find("The striped part of a box is waiting.*")
    desktop.find("Left out: .* 1 thread ran for something else.*")
    desktop.press("Running only")
    desktop.find(r"40 samples; the hottest function is parse \(100%\)")
    await_gone(desktop, "The striped part of a box is waiting.*")
