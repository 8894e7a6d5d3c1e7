"""Wall-clock profiles, and the choice of the threads that worked for a frame."""
import pytest
from pytest import approx

from synthetic import SAMPLE_MS, Call, Capture, has_no_cpu, runs, waits, waits_for


def libc(name):
    return Call(name, "libc.so.6", "system")


SLEEP, CONDITION = libc("clock_nanosleep"), libc("pthread_cond_wait")
LOCK, START = libc("pthread_mutex_lock"), libc("start_thread")
OPENMP = Call("libgomp.so.1+0x1e0", "libgomp.so.1", "system")

# Made-up frames last ten samples, so that all shares are whole numbers.
TICK = SAMPLE_MS
FRAME = 10 * TICK
FRAMES = 20


def profiled(ms=1000):
    return Capture(has_waits=1).end(ms)


def with_frames(*activities, gap=0, thread="game"):
    """A domain in each of whose frames the main thread does these things."""
    starts = [number * (FRAME + gap) for number in range(FRAMES)]
    capture = profiled().add_domain("requests", [(start, FRAME) for start in starts], thread)
    for start in starts:
        capture.add_profile(thread, start, *activities)
    return capture


def always(capture, thread, *stack):
    return capture.add_profile(thread, 0, runs(FRAMES * FRAME, *stack))


def own(spots, key="self_percent", by="function"):
    return {spot[by]: round(spot[key]) for spot in spots if round(spot[key])}


def wall(gfxmon, path, *options, by="function"):
    return own(gfxmon.json("hotspots", path, "--wall", *options)["hotspots"], by=by)


def domain_spots(report):
    domain, = report["frame_domains"]
    return own(domain["hotspots"]), own(domain["wall_hotspots"], "percent")


def tree(nodes):
    return {(node.get("function") or node.get("wait") or node["thread"],
             round(node["total_percent"]), round(node["waiting_percent"])): tree(node["children"])
            for node in nodes}


WORK_AND_SLEEP = runs(TICK, "main", "parse"), waits(9 * TICK, "sleep", "main", "fetch", SLEEP)


@pytest.fixture
def sleeper(save):
    return save(always(with_frames(*WORK_AND_SLEEP), "compactor", "compact"))


def test_a_row_names_the_programs_function_and_says_what_it_waited_for(gfxmon, save):
    path = save(profiled().add_profile(
        "game", 0, runs(10 * TICK, "main", "load", libc("memcpy")), has_no_cpu(5 * TICK, "main"),
        waits(60 * TICK, "disk", "main", "load", libc("read")),
        waits(25 * TICK, "futex", "main", "load", LOCK)))
    view = gfxmon.json("hotspots", path, "--wall")
    load, main, *_ = view["hotspots"]
    assert (view["total"], view["waiting"]) == approx((100 * TICK, 90 * TICK), abs=0.01)
    assert (load["function"], load["running_percent"], load["waiting_percent"]) == \
        ("load", approx(10, abs=0.01), approx(85, abs=0.01))
    assert own(load["waits"], "percent", "kind") == {"disk": 60, "lock": 25}
    assert own(main["waits"], "percent", "kind") == {"cpu": 5}
    assert "95.0% 95.0% 10.0% 85.0% disk, lock load in game" in \
        " ".join(gfxmon.cli("hotspots", path, "--wall").split())
    assert wall(gfxmon, path, "--by", "module", by="module") == {"game": 90, "libc.so.6": 10}
    assert own(gfxmon.json("hotspots", path)["hotspots"]) == {"memcpy": 100}


def test_a_row_stands_for_as_many_waits_as_its_weight(gfxmon, save):
    capture = profiled().add_wait_sample("game", 0, 1, "sleep", ("often",), weight=30)
    capture.add_wait_sample("game", 50, 10, "sleep", ("once",))
    assert wall(gfxmon, save(capture)) == {"often": 75, "once": 25}


def test_a_wait_without_a_stack_keeps_its_time(gfxmon, save):
    path = save(profiled().add_profile("game", 0, waits(30, "sleep"), waits(10, "sleep", "nap")))
    assert wall(gfxmon, path) == {"[unknown]": 75, "nap": 25}
    assert tree(gfxmon.json("hotspots", path, "--wall", "--bottom-up")["tree"]) == {
        ("[unknown]", 75, 75): {}, ("nap", 25, 25): {}}


def test_the_trees(gfxmon, sleeper):
    options = "hotspots", sleeper, "--wall", "--domain", "requests"
    assert tree(gfxmon.json(*options, "--top-down")["tree"]) == {("game", 100, 90): {
        ("main", 100, 90): {
            ("fetch", 90, 90): {("clock_nanosleep", 90, 90): {("sleep", 90, 90): {}}},
            ("parse", 10, 0): {}}}}
    assert tree(gfxmon.json(*options, "--bottom-up")["tree"]) == {
        ("fetch", 90, 90): {("main", 90, 90): {}}, ("parse", 10, 0): {("main", 10, 0): {}}}


def test_folded_stacks_have_waits_only_in_their_own_format(gfxmon, save):
    path = save(profiled().add_profile("game", 0, runs(TICK, "parse"), waits(9, "sleep", "fetch")))
    assert gfxmon.folded(path) == {"game;parse": 1}
    assert gfxmon.cli("export", path, "--format", "folded-wall").splitlines() == [
        "game;fetch;[sleeping] 9000", "game;parse 2004"]


def test_a_wait_is_cut_to_the_range(gfxmon, save):
    path = save(profiled().add_profile("game", 0, waits(500, "sleep", "a"),
                                       waits(900, "sleep", "b")))
    assert wall(gfxmon, path, "--from", 0.4, "--to", 0.8) == {"a": 25, "b": 75}
    assert wall(gfxmon, path) == {"a": 50, "b": 50}


@pytest.mark.parametrize("kind, expected", [
    ("paused", {"a": 25, "b": 75}), ("stopped", {"a": 25, "b": 75}), ("lost", {"a": 70, "b": 30})])
def test_time_in_which_the_program_was_paused_does_not_count(gfxmon, save, kind, expected):
    capture = profiled().add_gap(50, 350, kind).add_gap(400, 700, kind)
    capture.add_profile("game", 0, waits(700, "sleep", "a"), waits(300, "sleep", "b"))
    assert wall(gfxmon, save(capture)) == expected


@pytest.mark.parametrize("kind, stack", [
    ("futex", (START, "worker", "pop_job", CONDITION)), ("poll", (START, libc("poll"))),
    ("sleep", (START, "watchdog", SLEEP))], ids=["for a job", "in a library", "hardly ever runs"])
def test_idle_threads_are_left_out_and_told(gfxmon, save, kind, stack):
    capture = profiled(100 * TICK).add_profile("game", 0, runs(100 * TICK, "draw"))
    for number in range(9):
        capture.add_wait_sample(f"pool-{number}", 0, 100 * TICK, kind, stack)
    path = save(capture)
    view = gfxmon.json("hotspots", path, "--wall")
    assert own(view["hotspots"]) == {"draw": 100}
    assert view["left_out"] == [
        {"reason": "idle", "threads": 9, "total": approx(900 * TICK, abs=0.01)}]
    assert "in which 9 threads waited for work" in gfxmon.cli("hotspots", path, "--wall")
    assert wall(gfxmon, path, "--all-threads")["draw"] == 10
    assert wall(gfxmon, path, "--thread", "pool-1", "--by", "thread", by="thread") == \
        {"pool-1": 100}


@pytest.mark.parametrize("joins, expected", [(1, {"serve": 100}), (4, {"main": 50, "serve": 50})])
def test_a_main_thread_is_idle_only_if_it_spends_the_run_in_one_join(gfxmon, save, joins, expected):
    capture = profiled().add_profile("worker", 0, runs(100 * TICK, "serve"))
    capture.add_profile("game", 0, *[waits(100 * TICK / joins, "futex", "main")] * joins)
    assert wall(gfxmon, save(capture)) == expected


@pytest.mark.parametrize("activities", [
    [waits(100 * TICK, "futex", "serve", LOCK)], [waits(100 * TICK, "disk", "serve")],
    [runs(10 * TICK, "serve"), waits(90 * TICK, "transfer", "serve")]],
    ids=["a lock", "a disk", "a reply"])
def test_a_worker_that_is_held_up_is_not_idle(gfxmon, save, activities):
    capture = profiled().add_profile("game", 0, runs(100 * TICK, "draw"))
    assert wall(gfxmon, save(capture.add_profile("worker", 0, *activities))) == \
        {"draw": 50, "serve": 50}


@pytest.mark.parametrize("via, words", [
    ("run", "did not record them"), ("auto", "only the waits of late frames")])
def test_a_capture_without_waits_says_why(gfxmon, save, via, words):
    path = save(Capture([10] * 10, via=via).add_activities("game", 0, runs(50, "draw")))
    gfxmon.refusal("NO_WAITS", "hotspots", path, "--wall")
    gfxmon.refusal("NO_WAITS", "export", path, "--format", "folded-wall")
    assert words in gfxmon.try_cli("hotspots", path, "--wall").stderr


def test_waits_have_no_counter(gfxmon, sleeper):
    refused = gfxmon.try_cli("hotspots", sleeper, "--wall", "--counter", "cycles")
    assert refused.returncode == 2 and "--wall cannot be combined with --counter" in refused.stderr


def test_a_domain_leads_with_its_sleep_and_not_with_an_unrelated_thread(gfxmon, sleeper):
    report = gfxmon.json("report", sleeper)
    assert domain_spots(report) == ({"parse": 100}, {"fetch": 90, "parse": 10})
    assert "90% goes to fetch, sleeping" in report["opening"]["cost"]
    assert own(report["hotspots"]) == {"compact": 91, "parse": 9}

    text = gfxmon.cli("report", sleeper)
    assert text.split("Hot spots: 20 frames")[1].splitlines()[1].endswith("fetch in game, sleeping")
    assert "1 thread ran for something else, for example in compact (thread compactor)" in text
    assert "compact" in wall(gfxmon, sleeper, "--domain", "requests", "--all-threads")


def test_without_waits_a_domain_has_every_thread_and_no_wall_time(report):
    capture = always(with_frames(runs(FRAME, "parse")), "compactor", "compact")
    domain, = report(capture.describe(has_waits=None))["frame_domains"]
    assert (own(domain["hotspots"]), domain["wall_hotspots"]) == \
        ({"parse": 50, "compact": 50}, None)


def test_a_wait_is_cut_to_the_frames(report):
    capture = with_frames(runs(5 * TICK, "parse"), waits(15 * TICK, "sleep", "fetch"), gap=FRAME)
    assert domain_spots(report(capture))[1] == {"parse": 50, "fetch": 50}


def test_what_a_frame_waits_for_counts_through_several_threads(report):
    reading = waits_for("reader", ("decode", CONDITION), waits(5 * TICK, "disk", "read_block"))
    capture = with_frames(runs(TICK, "parse"),
                          waits_for("decoder", ("join", CONDITION), reading,
                                    runs(4 * TICK, "decode")))
    assert domain_spots(report(always(capture, "compactor", "compact"))) == (
        {"decode": 80, "parse": 20}, {"read_block": 50, "decode": 40, "parse": 10})


def test_the_holder_of_a_lock_counts_only_while_a_frame_waits_for_it(report):
    capture = always(with_frames(runs(8 * TICK, "parse")), "compactor", "compact")
    for number in range(FRAMES):
        capture.add_wait_sample("game", number * FRAME + 8 * TICK, 2 * TICK, "futex",
                                ("append", LOCK), waker="compactor")
    assert domain_spots(report(capture)) == ({"parse": 80, "compact": 20},
                                             {"parse": 80, "append": 20})


def test_a_thread_that_is_handed_work_counts_though_no_frame_waits_for_it(report):
    capture = always(with_frames(runs(FRAME, "parse")), "compactor", "compact")
    for number in range(FRAMES):
        capture.add_wait_sample("mixer", number * FRAME, 5 * TICK, "futex", ("pop", CONDITION),
                                waker="game")
        capture.add_profile("mixer", number * FRAME + 5 * TICK, runs(5 * TICK, "mix"))
    assert domain_spots(report(capture)) == ({"parse": 67, "mix": 33},) * 2


@pytest.mark.parametrize("main, worker", [
    (("main", OPENMP, "blur"), (START, OPENMP, "sharpen")),
    (("main", "job", "blur"), ("job", "blur"))],
    ids=["in OpenMP", "in the same code"])
def test_workers_that_no_thread_wakes_count(gfxmon, save, main, worker):
    capture = always(with_frames(runs(FRAME, *main)), "worker", *worker)
    path = save(always(capture, "compactor", "compact", OPENMP, "blur"))
    assert wall(gfxmon, path, "--domain", "requests", "--by", "thread", by="thread") == \
        {"game": 50, "worker": 50}


@pytest.mark.parametrize("period, expected", [
    (10, {"game": 50, "worker": 50}), (13, {"game": 100})], ids=["in step", "at its own pace"])
def test_a_thread_that_spins_counts_if_it_keeps_step(gfxmon, save, period, expected):
    capture = with_frames(runs(FRAME, "await_jobs"))
    capture.add_profile("worker", 0, *[runs(3 * TICK, "worker"),
                                       runs((period - 3) * TICK, "worker", "job")] * FRAMES)
    assert wall(gfxmon, save(capture), "--domain", "requests", "--by", "thread", by="thread") == \
        expected


def test_the_thread_that_begins_the_frames_counts(report):
    capture = always(with_frames(runs(FRAME, "send")), "reader", "parse")
    always(capture, "compactor", "compact")
    capture.insert("frame_starters", surface=1, tid=capture.thread("reader"))
    assert domain_spots(report(capture))[0] == {"parse": 50, "send": 50}


def test_a_frame_has_the_waits_of_its_first_thread_until_the_last_one_starts(report):
    capture = profiled().add_domain("requests", [(0, FRAME)], "last")
    capture.insert("frame_starters", surface=1, tid=capture.thread("game"))
    capture.add_profile("game", 0, waits(7 * TICK, "sleep", "fetch"),
                        waits(3 * TICK, "sleep", "nap"))
    capture.add_profile("last", 7 * TICK, waits(3 * TICK, "disk", "store"))
    assert domain_spots(report(capture))[1] == {"fetch": 70, "store": 30}


def test_a_thread_counts_during_its_tasks_of_the_domain(report):
    capture = with_frames(runs(FRAME, "parse"))
    for number in range(FRAMES):
        capture.add_profile("pool", number * FRAME, runs(5 * TICK, "mix"), runs(5 * TICK, "index"))
        capture.add_task("requests", "pool", number * FRAME, 5 * TICK)
        capture.add_task("other", "pool", number * FRAME + 5 * TICK, 5 * TICK)
    assert domain_spots(report(capture))[0] == {"parse": 67, "mix": 33}


def test_concurrent_frames_each_have_their_own_thread(gfxmon, save):
    capture = with_frames(runs(FRAME, "serve", "search"))
    capture.insert("frames", surface=1, tid=capture.thread("second"),
                   start_ns=capture.value("SELECT min(start_ns) FROM frames"),
                   time_ns=capture.value("SELECT max(time_ns) + 1 FROM frames"))
    path = save(always(capture, "second", "serve", "upload"))
    assert wall(gfxmon, path, "--frame", 3) == {"search": 100}
    assert wall(gfxmon, path, "--frame", FRAMES) == {"upload": 100}
    assert wall(gfxmon, path, "--domain", "requests") == {"search": 50, "upload": 50}


def test_slow_frames_and_single_frames_have_the_same_threads(gfxmon, save):
    capture = Capture([5 * FRAME if frame == 30 else FRAME for frame in range(1, 61)], has_waits=1)
    for frame in range(1, 61):
        capture.add_profile("game", capture.present_ms(frame - 1), runs(FRAME, "draw"),
                            *[waits(4 * FRAME, "disk", "load")] * (frame == 30))
    path = save(capture.add_profile("compactor", 0, runs(64 * FRAME, "compact")))

    assert own(gfxmon.json("hotspots", path, "--slow")["hotspots"]) == {"draw": 100}
    first = gfxmon.json("hotspots", path, "--slow", "--wall")["hotspots"][0]
    assert (first["function"], first["per_slow_frame"], first["per_normal_frame"]) == \
        ("load", approx(4 * FRAME, abs=0.01), 0)
    longest = gfxmon.json("hotspots", path, "--by", "frame", "--wall")["frames"][0]
    assert (longest["frame"], own(longest["hotspots"])) == (30, {"load": 80, "draw": 20})


def test_threads_that_live_for_one_request_are_not_idle(gfxmon, save):
    capture = profiled().add_profile("game", 0, waits(1000, "poll", "accept_requests"))
    for number in range(20):
        capture.add_wait_sample(f"request-{number}", 50 * number, 50, "transfer", ("query",))
    capture.add_profile("request-0", 50, runs(TICK, "query"))
    assert wall(gfxmon, save(capture)) == {"accept_requests": 50, "query": 50}


def without_driver(ms=1000):
    return profiled(ms).change("DELETE FROM builds WHERE role = 'driver'")


@pytest.mark.parametrize("activities, cost", [
    ([waits(900, "transfer", "main", "fetch")], "It spent the most time in fetch, waiting to read"),
    ([runs(TICK, "parse"), waits(900, "sleep", "fetch")], "most time in fetch, sleeping: 900 ms"),
    ([runs(300 * TICK, "parse"), waits(300, "sleep", "fetch")], "Its busiest function is parse")])
def test_a_program_that_mostly_waits_leads_with_that(report, activities, cost):
    assert cost in report(without_driver().add_profile("game", 0, *activities))["opening"]["cost"]


def test_a_plain_program_that_ended_before_it_was_inspected_is_not_said_to_have_a_window(report):
    capture = profiled(50).change("DELETE FROM builds")
    capture.insert("notes", code="NO_GRAPHICS", message="gfxmon has seen no driver.")
    assert [note["code"] for note in report(capture)["notes"]] == ["NO_GRAPHICS"]


def test_a_thread_that_sleeps_with_a_lock_that_another_wants_is_not_idle(gfxmon, save):
    capture = profiled().add_profile("game", 0, runs(250 * TICK, "draw"))
    capture.add_wait_sample("game", 250 * TICK, 490, "futex", ("read", LOCK), waker="saver")
    capture.add_wait_sample("saver", 0, 990, "sleep", ("save", SLEEP))
    assert wall(gfxmon, save(capture)) == {"save": 50, "draw": 25, "read": 25}


def test_the_opening_keeps_the_shares_of_a_function_apart_from_its_own(report):
    capture = with_frames(waits(6 * TICK, "sleep", "fetch"), runs(4 * TICK, "fetch"))
    assert "goes to fetch (60% sleeping, 40% running): " in report(capture)["opening"]["cost"]
