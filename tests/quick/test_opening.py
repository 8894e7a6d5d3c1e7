"""A report's first three lines, its groups of stutters and its advice, as in docs/advice.md."""
import html
import subprocess
import sys

import pytest

from places import COMPILER, DRIVER, FUTEX, NANOSLEEP, POLL, READ, X_SYNC
from rig import SOURCE, some
from synthetic import UNSEEN_MS, Call, Capture, Job, Running, at, has_no_cpu, runs, waits

COMPILE = runs(60, "draw", DRIVER, COMPILER)
NO_CPU = has_no_cpu(60, "step")
LLVMPIPE = Call("lp_rast_queue_scene", "swrast_dri.so", "driver")


def playing(*activities, rivals=(), frames_after=50, **info):
    """Every 50th frame stalls in one of these, and loses 5 ms more than that takes. A number is a
    stall of which nothing was seen. The first stalls each have one of the rivals."""
    lengths = [UNSEEN_MS + getattr(each, "ms", each) for each in activities]
    capture = Capture([ms for length in lengths for ms in [4] * 49 + [length]] + [4] * frames_after,
                      **info).count_times(1)
    for number, activity in enumerate(activities, 1):
        if isinstance(activity, Running):
            capture.count_times(1 + 5 + activity.ms, frame=50 * number)
        elif getattr(activity, "ready_ms", 0):
            capture.count_times(1, 5 + activity.ms, frame=50 * number)
        if not isinstance(activity, int):
            capture.add_stall(50 * number, activity)
    for number, name in enumerate(rivals, 1):
        for before_ms in (10, 20, 30):
            capture.insert("rivals", time_ns=at(capture.present_ms(50 * number) - before_ms),
                           name=name)
    return capture


def in_software(capture):
    capture.thread("llvmpipe-0")
    capture.function(LLVMPIPE)
    return capture.change("UPDATE builds SET file = 'swrast_dri.so' WHERE role = 'driver'")


def stripped(offset):
    return Call(f"game+{offset:#x}")


def groups(report):
    return [(group["title"], group["stutters"]) for group in report["stutter_groups"]]


@pytest.fixture
def opening(report):
    return lambda capture: report(capture)["opening"]


class TestGroups:
    def test_functions_without_names_do_not_divide_a_cause(self, report):
        found = report(playing(*(runs(40, stripped(16 * number)) for number in range(1, 9)),
                               runs(60, stripped(0x900), DRIVER, COMPILER)))
        assert groups(found) == [("CPU work", 8), ("Shader compilation", 1)]
        assert [group["function"] for group in found["stutter_groups"]] == [None, "game+0x900"]

    def test_small_groups_fold_into_their_cause(self, report):
        capture = playing(runs(900, "load"), runs(20, "mix"), runs(30, "think"),
                          waits(20, "sleep", "back_off", NANOSLEEP))
        assert groups(report(capture)) == [("CPU work in load", 1), ("CPU work (the rest)", 2),
                                           ("Sleeping in back_off", 1)]

    def test_a_cause_has_at_most_five_groups(self, report):
        found = report(playing(*(runs(60 - 2 * number, f"f{number}") for number in range(8))))
        assert groups(found) == [("CPU work (the rest)", 4),
                                 *((f"CPU work in f{number}", 1) for number in range(4))]

    def test_waiting_for_a_cpu_goes_by_the_rival_and_not_by_the_function(self, report):
        capture = playing(has_no_cpu(60, "a"), has_no_cpu(60, "b"), has_no_cpu(50, "a"),
                          rivals=["indexer", "indexer", "make"])
        assert [(group["rival"], group["stutters"], group["rival"] in group["advice"])
                for group in report(capture)["stutter_groups"]] == [("indexer", 2, True),
                                                                    ("make", 1, True)]

    def test_the_text_gives_the_same_advice_once(self, gfxmon, save):
        text = gfxmon.cli("report", save(playing(runs(60, "load"), runs(50, "mix"))))
        assert "CPU work in mix: 1 stutter" in text and text.count("such as the view distance") == 1
        assert text.count("    For the developer: ") == 1


def with_thread(capture, name):
    capture.thread(name)
    return capture


ADVICE = {
    "shaders": ("driver", lambda: playing(COMPILE)),
    "shaders-steam": ("driver", lambda: playing(COMPILE, steam_app_id=620)),
    "game-work": ("game", lambda: playing(runs(60, "step"))),
    "game-waits": ("game", lambda: playing(waits(60, "futex", "step", FUTEX))),
    "game-reads": ("game", lambda: playing(waits(60, "transfer", "step", READ))),
    "game-threads": ("game", lambda: with_thread(playing(NO_CPU, rivals=["jobs"]), "jobs")),
    "driver-work": ("driver", lambda: playing(runs(60, "upload", DRIVER))),
    "software-rendering": ("driver", lambda: in_software(playing(runs(60, "draw", LLVMPIPE)))),
    "rival": ("other-program", lambda: playing(NO_CPU, rivals=["indexer"])),
    "rival-needed": ("other-program", lambda: playing(NO_CPU, rivals=["Xwayland"])),
    "display-server": ("other-program",
                       lambda: in_software(playing(waits(60, "poll", "swap", X_SYNC, POLL)))),
    "busy-machine": ("machine", lambda: playing(NO_CPU)),
    "gpu": ("machine", lambda: playing(waits(60, "other", "swap", DRIVER))),
    "disk": ("machine", lambda: playing(waits(60, "disk", "load", READ))),
}


@pytest.mark.parametrize("code", ADVICE)
def test_the_evidence_decides_the_advice_and_whose_the_cost_is(report, code):
    whose, make = ADVICE[code]
    found = report(make())
    group, = found["stutter_groups"]
    assert [(each["advice_code"], each["whose"]) for each in (group, found["opening"])] == [
        (code, whose)] * 2


def test_the_terminal_the_page_and_the_json_have_the_same_lines(gfxmon, save):
    path = save(playing(COMPILE, COMPILE, runs(40, "step")))
    opening = gfxmon.json("report", path)["opening"]
    lines = [opening[key] for key in ("ran", "cost", "advice")]
    assert lines[:2] == [
        "It ran at 205.1 fps for 975 ms, with a 1% low of 14.5 fps and 3 stutters.",
        "It lost the most time to shader compilation in draw: 130 ms in 2 stutters. "
        "That is down to the graphics driver."]

    brief = gfxmon.cli("report", path, "--brief")
    assert [line[14:] for line in brief.splitlines()[1:]] == lines
    assert gfxmon.cli("report", path).startswith(brief)
    assert gfxmon.json("report", path, "--brief")["opening"] == opening
    page = html.unescape(gfxmon.cli("report", path, "--html", "-"))
    assert [line for line in lines if line not in page] == []


def test_a_report_is_headed_by_the_title(gfxmon, save):
    path = save(playing(title="Moon <Base>"))
    assert gfxmon.cli("report", path).startswith("Moon <Base> (game, pid 4242), capture 0000abcd\n")
    assert "<h1>Moon &lt;Base&gt;</h1>" in gfxmon.cli("report", path, "--html", "-")


def test_a_cause_leads_by_the_sum_of_its_groups(opening):
    capture = playing(runs(80, "step"), *(runs(50, name, DRIVER, COMPILER) for name in "abc"))
    assert opening(capture)["cost"].startswith(
        "It lost the most time to shader compilation: 165 ms in 3 stutters.")


@pytest.mark.parametrize("unseen_ms, code", [(100, "shaders"), (400, "record-profile")])
def test_what_is_known_comes_before_what_is_not(report, unseen_ms, code):
    found = report(playing(COMPILE, unseen_ms, via="auto"))
    assert (found["stutter_groups"][0]["cause"], found["stutter_groups"][0]["advice"]) == (
        "unknown", None)
    assert found["opening"]["cost"].startswith("Of what is explained, it lost the most time to sh")
    assert found["opening"]["advice_code"] == code


def test_a_smooth_run_tells_what_sets_the_pace(report):
    found = report(Capture([20] * 250).count_times(20).add_checkups([(None, ())] * 24, busy=1))
    assert found["opening"]["ran"] == \
        "It ran at 50.0 fps for 5.0 s, with a 1% low of 50.0 fps and no stutter."
    assert found["opening"]["cost"].startswith(found["verdict"]["message"])


def test_a_tiny_loss_does_not_lead(opening):
    assert "mix" in opening(playing(runs(20, "mix")))["cost"]
    assert "mix" not in opening(playing(runs(20, "mix"), frames_after=10000))["cost"]


def dipping(**info):
    """It falls from 100 to 50 fps for 4 s, in which its thread waits for a CPU."""
    capture = Capture([10] * 500 + [20] * 200 + [10] * 500, **info).count_times(9)
    return capture.change("UPDATE frames SET runnable_us = 10000 WHERE rowid BETWEEN 502 AND 701")


def test_a_dip_leads_and_has_advice_everywhere(gfxmon, save):
    path = save(dipping())
    found = gfxmon.json("report", path)
    dip, = found["dips"]
    assert ", 1 dip and no stutter." in found["opening"]["ran"]
    assert found["opening"]["cost"] == (
        "It lost the most time to waiting for a CPU: 2.0 s in 1 dip from 100 to 50 fps. "
        "That is down to the machine.")
    assert dip["advice_code"] == found["opening"]["advice_code"] == "busy-machine"
    for text in gfxmon.cli("report", path), gfxmon.cli("report", path, "--html", "-"):
        assert dip["message"] in text and "what else keeps the CPUs busy" in text


def test_a_causes_dips_and_stutters_add_up(opening):
    capture = Capture([10] * 500 + [20] * 200 + [10] * 500 + [610] + [10] * 300 + [2409]
                      + [10] * 300)
    capture.count_times(9).count_times(9, 600, frame=1201).count_times(2408, frame=1502)
    capture.change("UPDATE frames SET runnable_us = 10000 WHERE rowid BETWEEN 502 AND 701")
    assert opening(capture)["cost"].startswith(
        "It lost the most time to waiting for a CPU: 2.6 s in 1 dip and 1 stutter.")


def test_a_groups_advice_goes_by_most_of_its_time_and_not_by_its_worst(opening):
    capture = playing(waits(90, "poll", "swap", X_SYNC, POLL),
                      *[waits(60, "other", "swap", LLVMPIPE)] * 3)
    assert opening(in_software(capture))["advice_code"] == "software-rendering"


def test_only_the_worst_dips_are_listed(gfxmon, save):
    times = [ms for slow in (20, 30, 20, 26, 20, 28, 24) for ms in [10] * 800 + [slow] * 150]
    path = save(Capture(times + [10] * 800, via="import"))
    dips = sorted(gfxmon.json("report", path)["dips"], key=lambda dip: -dip["lost_ms"])
    text = gfxmon.cli("report", path)
    places = [text.find(dip["message"]) for dip in dips]
    assert places[5:] == [-1, -1] and 0 < places[0] and places[:5] == sorted(places[:5])
    assert "7 dips lost " in text and "and 2 more, which --json lists" in text


def test_a_very_short_run_asks_for_a_longer_one(opening):
    found = opening(Capture([16] * 10))
    assert found["ran"] == "It ran at 62.5 fps for 160 ms, with no stutter."
    assert found["advice_code"] == "record-longer"


def test_a_log_says_how_to_get_the_causes(opening):
    found = opening(playing(60, via="import"))
    assert (found["cost"], found["advice_code"]) == (
        "1 stutter lost 65 ms, and a log does not tell why.", "record-itself")


@pytest.mark.parametrize("signal, code", [(11, "crash"), (9, "killed"), (15, "shaders")])
def test_a_crash_comes_before_any_slowness(opening, signal, code):
    found = opening(playing(COMPILE, exit_signal=signal))
    assert (found["advice_code"], f"signal {signal}" in found["ran"]) == (code, signal != 15)


def test_a_hang_costs_the_most(opening):
    capture = playing(COMPILE, exit_signal=15)
    last_ms = capture.present_ms(100)
    capture.insert("stalls", start_ns=at(last_ms + 9), end_ns=at(last_ms + 2000),
                   tid=capture.thread("game"))
    capture.add_activities("game", last_ms + 9, runs(1990, "solve")).end(last_ms + 5000)
    found = opening(capture)
    assert found["ran"].endswith("Then it hung for 5.0 s.") and found["advice_code"] == "hang"
    assert found["cost"].startswith("The cause of the hang was CPU work in solve.")


def test_a_compute_job_has_its_kernel_and_the_advice_on_its_calls(report):
    job = Job().launch("blur", 30).launch("sum", 5)
    job.call("clSetKernelArg", error="CL_INVALID_ARG_SIZE")
    found = report(job)
    assert found["opening"]["ran"].startswith("It made 2 kernel launches in ")
    assert found["opening"]["cost"] == "The kernel blur cost the most: 30.0 ms in 1 launch."
    assert found["opening"]["advice"] == found["advice"][0]["message"]


def test_a_shared_page_hides_a_rival_but_not_the_games_own_thread(gfxmon, save):
    path = save(with_thread(playing(NO_CPU, NO_CPU, rivals=["my-diary", "jobs"]), "jobs"))
    page = gfxmon.cli("report", path, "--html", "-")
    assert "If you do not need that program " in page
    assert "my-diary" not in page and "while its other threads ran" in page


def test_a_shared_page_gives_the_same_advice_on_a_needed_program(gfxmon, save):
    page = gfxmon.cli("report", save(playing(NO_CPU, rivals=["kwin_wayland"])), "--html", "-")
    assert "while kwin_wayland ran" in page and "That program has to run too" in page


def test_another_process_with_the_games_name_is_another_program(report):
    capture = playing(NO_CPU, rivals=["game"]).change("UPDATE rivals SET own = 0")
    assert report(capture)["opening"]["advice_code"] == "rival"


@pytest.mark.parametrize("wait, software, code", [
    (waits(60, "compositor", "swap", POLL), True, "display-server"),
    (waits(60, "compositor", "swap", POLL), False, "gpu"),
    (waits(60, "poll", "sync", X_SYNC, POLL), False, "display-server"),
    (waits(60, "poll", "swap", DRIVER, X_SYNC, POLL), False, "gpu")])
def test_the_display_server_is_blamed_where_no_gpu_can_be(report, wait, software, code):
    capture = in_software(playing(wait)) if software else playing(wait)
    assert report(capture)["opening"]["advice_code"] == code


def test_a_large_second_cause_is_told_with_the_main_cost(gfxmon, save):
    capture = Capture([4] * 100 + [97] + [4] * 100).count_times(1).count_times(94, frame=101)
    path = save(capture.add_stall(101, runs(40, "link", DRIVER, COMPILER), runs(48, "spawn")))
    assert gfxmon.cli("report", path).count(", of which 46% was compiling shaders") == 2


def test_it_ran_for_as_long_as_it_drew(report):
    capture = Capture().add_window([10] * 1000, from_ms=50_000)
    assert "100.0 fps for 10.0 s" in report(capture)["opening"]["ran"]


def test_a_run_that_ends_in_an_error_is_not_called_fine(report):
    assert report(Capture([10] * 1000, exit_status=1))["opening"]["advice_code"] == "failed"


class TestHistory:
    @pytest.fixture
    def openings(self, gfxmon, save):
        """A function that puts runs into the history in this order, and gives their openings."""
        def play(*captures):
            for number, capture in enumerate(captures):
                capture.describe(id=f"0000000{number}", start_unix_ns=(10 ** 9 + number) * 10 ** 9)
            ids = [gfxmon.json("import", save(capture))["id"] for capture in captures]
            gfxmon.cli("history")
            return [gfxmon.json("report", each, "--brief")["opening"] for each in ids]
        return play

    @staticmethod
    def compiling(**info):
        return playing(*[COMPILE] * 4, **info)

    def test_compiles_that_the_next_run_lacks_did_not_recur(self, openings):
        first, second = openings(self.compiling(), playing(frames_after=300))
        assert first["advice_code"] == "shaders-cached"
        assert second["ran"].endswith(
            "The 4 stutters from shader compilation in the previous run did not recur.")

    @pytest.mark.parametrize("make", [
        lambda: playing(frames_after=100), lambda: playing(60, 60, 60, 60),
        lambda: playing(frames_after=300, machine__cpu="Other CPU"),
        lambda: playing(frames_after=300, executable="/other/game"),
    ], ids=["short", "unexplained", "another machine", "another program"])
    def test_a_run_that_cannot_show_that_says_nothing(self, openings, make):
        first, second = openings(self.compiling(), make())
        assert first["advice_code"] == "shaders" and "recur" not in second["ran"]

    def test_compiles_in_three_runs_point_to_the_cache(self, openings):
        codes = [each["advice_code"] for each in openings(*(self.compiling() for _ in range(3)))]
        assert codes == ["shaders", "shaders", "shaders-recur-mesa"]

    @pytest.mark.parametrize("role, code", [("driver", "shaders-new-driver"),
                                            ("program", "shaders-new-build")])
    def test_the_first_run_after_a_change_says_so(self, openings, role, code):
        changed = self.compiling().change(
            f"UPDATE builds SET build_id = 'abababababababab' WHERE role = '{role}'")
        assert openings(self.compiling(), self.compiling(), changed)[2]["advice_code"] == code


def test_the_manuals_page_is_made_from_the_catalogue(gfxmon):
    page = subprocess.check_output([sys.executable, SOURCE / "docs/advice.py"], text=True,
                                   input=gfxmon.cli("explain", "--advice", "--json"))
    assert page == (SOURCE / "docs/advice.md").read_text(), "run `make docs`"
    text = gfxmon.cli("explain", "--advice")
    for row in some(gfxmon.json("explain", "--advice")):
        assert f"{row['advice_code']}\n  When: {row['evidence']}.\n" in text
