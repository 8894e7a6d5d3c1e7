"""The views of `gfxmon hotspots` and the folded stacks, on samples whose shares are known."""
import pytest
from pytest import approx

from places import MEMCPY
from synthetic import SAMPLE_MS, Call, Capture, at, runs

SOLVE = Call("solve", "libphysics.so")


def samples(count, *stack):
    return runs(count * SAMPLE_MS, *stack)


@pytest.fixture
def profile(save):
    """Of its 100 samples, 80 are of the main thread in the first second, and 20 in the next."""
    capture = Capture([10] * 200)
    capture.add_activities("game", 0, samples(10, "main"), samples(25, "main", "draw"),
                           samples(5, "main", "draw", MEMCPY), samples(40, "main", "update", SOLVE))
    capture.add_activities("worker-1", 1000, samples(12, "work", SOLVE), samples(8, "work", MEMCPY))
    return save(capture)


def shares(view, by="function"):
    return {spot[by]: (spot["self_percent"], spot["total_percent"]) for spot in view["hotspots"]}


def tree(nodes):
    return {(node.get("function") or node["thread"], node["total_percent"]): tree(node["children"])
            for node in nodes}


def test_a_function_has_its_own_time_and_that_of_what_it_calls(gfxmon, profile):
    view = gfxmon.json("hotspots", profile)
    assert (view["samples"], view["total"]) == (100, approx(100 * SAMPLE_MS))
    assert list(shares(view))[:4] == ["solve", "draw", "memcpy", "main"]
    assert shares(view) == {"solve": (52, 52), "draw": (25, 30), "memcpy": (13, 13),
                            "main": (10, 80), "update": (0, 40), "work": (0, 20)}


def test_by_module(gfxmon, profile):
    assert shares(gfxmon.json("hotspots", profile, "--by", "module"), "module") == {
        "libphysics.so": (52, 52), "game": (35, 100), "libc.so.6": (13, 13)}


def test_by_thread(gfxmon, profile):
    assert shares(gfxmon.json("hotspots", profile, "--by", "thread"), "thread") == {
        "game": (80, 80), "worker-1": (20, 20)}


@pytest.mark.parametrize("options", ["--thread WORKER*", "--from 1", "--from 0.9 --to 1.5"])
def test_a_selection_has_shares_of_its_own(gfxmon, profile, options):
    assert shares(gfxmon.json("hotspots", profile, *options.split())) == {
        "solve": (60, 60), "memcpy": (40, 40), "work": (0, 100)}


def test_the_tree_of_calls_begins_with_the_threads(gfxmon, profile):
    assert tree(gfxmon.json("hotspots", profile, "--top-down")["tree"]) == {
        ("game", 80): {("main", 80): {("update", 40): {("solve", 40): {}},
                                      ("draw", 30): {("memcpy", 5): {}}}},
        ("worker-1", 20): {("work", 20): {("solve", 12): {}, ("memcpy", 8): {}}}}


def test_the_tree_of_callers_begins_with_the_hot_spots(gfxmon, profile):
    assert tree(gfxmon.json("hotspots", profile, "--bottom-up")["tree"]) == {
        ("solve", 52): {("update", 40): {("main", 40): {}}, ("work", 12): {}},
        ("draw", 25): {("main", 25): {}},
        ("memcpy", 13): {("work", 8): {}, ("draw", 5): {("main", 5): {}}},
        ("main", 10): {}}


def test_a_tree_leaves_out_what_has_under_half_a_percent(gfxmon, save):
    capture = Capture([10] * 300).add_activities(
        "game", 0, samples(990, "main"), samples(6, "main", "shown"), samples(4, "main", "rare"))
    assert tree(gfxmon.json("hotspots", save(capture), "--top-down")["tree"]) == {
        ("game", 100): {("main", 100): {("shown", 0.6): {}}}}


def test_a_recursive_function_counts_once_in_each_sample(gfxmon, save):
    capture = Capture([10] * 10).add_activities(
        "game", 0, samples(6, "main", "visit", "visit", "visit"), samples(4, "main"))
    assert shares(gfxmon.json("hotspots", save(capture)))["visit"] == (60, 60)


def test_the_folded_stacks_have_every_sample(gfxmon, profile):
    assert gfxmon.folded(profile) == {
        "game;main": 10, "game;main;draw": 25, "game;main;draw;memcpy": 5,
        "game;main;update;solve": 40, "worker-1;work;solve": 12, "worker-1;work;memcpy": 8}


def test_the_report_lists_the_functions_that_have_time_of_their_own(gfxmon, profile):
    assert shares(gfxmon.json("report", profile)) == {
        "solve": (52, 52), "draw": (25, 30), "memcpy": (13, 13), "main": (10, 80)}


def test_stacks_that_could_not_be_unwound_are_counted(report):
    cut = Call("[unknown callers]", None, "cut")
    found = report(Capture([10] * 10).add_activities("game", 0, samples(15, "main", "draw"),
                                                     samples(5, cut, "draw")))
    assert (found["samples"], found["whole_stacks_percent"]) == (20, 75)


def test_samples_while_itt_was_paused_are_left_out(report):
    capture = Capture([10] * 20).add_gap(100, 200, "paused")
    capture.add_activities("game", 0, runs(100, "draw"), runs(100, "load"))
    assert shares(report(capture)) == {"draw": (100, 100)}


def test_a_counter_weighs_its_samples_by_their_events(gfxmon, save):
    capture = Capture([10] * 10).add_activities("game", 0, samples(9, "draw"), samples(1, "load"))
    capture.insert("counters", id=1, available=1, name="cycles")
    capture.change("UPDATE samples SET counter = 1, count = iif(stack = 1, 100, 2100)")
    assert shares(gfxmon.json("hotspots", save(capture), "--counter", "cycles")) == {
        "load": (70, 70), "draw": (30, 30)}


def with_slow_frames(slow_ms, slow_frames):
    """Each of 100 frames has two samples in draw(), and a slow one three more in load()."""
    capture = Capture([slow_ms if frame in slow_frames else 10 for frame in range(1, 101)])
    for frame in range(1, 101):
        capture.add_activities("game", capture.present_ms(frame - 1), samples(2, "draw"),
                               samples(3 * (frame in slow_frames), "load"))
    return capture


@pytest.mark.parametrize("slow_ms", [30, 12], ids=["stutters", "above the 95th percentile"])
def test_slow_frames_are_set_against_normal_ones(gfxmon, save, slow_ms):
    view = gfxmon.json("hotspots", save(with_slow_frames(slow_ms, (30, 70))), "--slow")
    assert (view["slow_frames"], view["normal_frames"]) == (2, 98)
    assert [(spot["function"], spot["per_slow_frame"], spot["per_normal_frame"])
            for spot in view["hotspots"]] == [
        ("load", approx(3 * SAMPLE_MS), 0), ("draw", approx(2 * SAMPLE_MS), approx(2 * SAMPLE_MS))]


@pytest.mark.parametrize("frame, expected", [
    (30, {"load": (60, 60), "draw": (40, 40)}), (31, {"draw": (100, 100)})])
def test_one_frame(gfxmon, save, frame, expected):
    path = save(with_slow_frames(30, [30]))
    assert shares(gfxmon.json("hotspots", path, "--frame", frame)) == expected


def test_by_frame_has_the_longest_first(gfxmon, save):
    path = save(with_slow_frames(30, [70]))
    first, second, *_ = gfxmon.json("hotspots", path, "--by", "frame")["frames"]
    assert (first["frame"], first["duration_ms"], first["samples"]) == (70, 30, 5)
    assert [each["hotspots"][0]["function"] for each in (first, second)] == ["load", "draw"]


@pytest.mark.parametrize("options, code", [
    ("--frame 201", "NO_SUCH_FRAME"), ("--counter cycles", "NO_SAMPLES"),
    ("--domain physics", "NO_SUCH_DOMAIN")])
def test_a_view_of_what_the_capture_lacks_is_refused(gfxmon, profile, options, code):
    gfxmon.refusal(code, "hotspots", profile, *options.split())


def test_a_helper_that_is_inlined_from_the_system_counts_for_its_caller(gfxmon, save):
    capture = Capture([10] * 9)
    stack = None
    for name, role, inlined in (("main", "own", None), ("weld", "own", 1),
                                ("std::max", "system", 1)):
        function = capture.insert("functions", name=name, module="game", role=role)
        stack = capture.insert("stacks", caller=stack, function=function, inlined=inlined)
    capture.insert("samples", time_ns=at(1), tid=capture.thread("game"), stack=stack, reading=0,
                   counter=0)
    assert "100.0%  weld in game" in gfxmon.cli("report", save(capture))
