"""Programs that mark their own frames and tasks with Intel's ittnotify."""
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from engine import chain, usual
from rig import assert_whole, changed_code, counts, every, notes, some, until

# Nothing here may depend on how busy the machine is.
PATIENT = {"GFXMON_SHIM_WAIT_MS": "600000"}


def run(rig, *steps, program="marks"):
    rig.cli("run", "--env", "GFXMON_SHIM_WAIT_MS=600000", program, *steps)
    return rig.json("report", "last")


def start(rig, *steps, **options):
    return rig.start("marks", *steps, env=rig.json("env"), **options)


def detach(rig, program):
    return rig.json("report", rig.json("detach", program.pid)["path"])


def top(ranking):
    return ranking["hotspots"][0]["function"]


def domains(report):
    return {domain["name"]: domain["frames"] for domain in report["frame_domains"]}


def message(report, code):
    return next(note["message"][:-1] for note in report["notes"] if note["code"] == code)


def rows(report, query):
    with closing(sqlite3.connect(report["path"])) as capture:
        return capture.execute(query).fetchall()


@pytest.mark.alone
def test_a_matrix_multiplication_has_its_512_frames_and_its_function_on_top(manual):
    report = run(manual, "matrices=512")
    domain, = report["frame_domains"]
    assert_whole(report, ("itt", 512))
    assert (report["apis"], domain["name"], domain["frames"]) == (["itt"], "main loop", 512)
    assert top(domain) == top(domain["fast"]) == "multiply"
    assert domain["slow"]["frames"] + domain["fast"]["frames"] == 512
    assert every(row["frame_ms"] for row in manual.frames(report))

    # What runs between the frames is in the whole profile only.
    def functions(*options):
        return [spot["function"] for spot in manual.json("hotspots", "last", *options)["hotspots"]]
    assert "find_paths" in functions()
    assert "find_paths" not in functions("--domain", "main loop")

    text = manual.cli("report", "last")
    assert "\nFrame domain main loop\n  Frames      512\n" in text
    assert "ms a frame  multiply in marks" in text
    assert "main loop     512" in manual.cli("hotspots", "last", "--by", "domain")


def test_a_shell_that_has_the_variables_gives_auto_detect_every_frame(rig):
    folder = shutil.copytree(rig.bin, rig.directory / "it's a \\ $dir",
                             ignore=shutil.ignore_patterns("draw-*", "gfxmon-panel"))
    program = rig.start("sh", "-c",
                        'eval "$("$0" env)"; GFXMON_SHIM_WAIT_MS=600000 exec marks "$@"',
                        folder / "gfxmon", "quick=100", "wait", user="nobody").reach_wait()
    until(lambda: rig.programs(user="nobody")[program.pid]["frames"] == 100, "the frames")
    report = rig.report(program.resume().finish(), user="nobody")
    assert_whole(report, ("itt", 100))
    assert report["via"] == "auto"


def test_with_no_daemon_a_program_neither_waits_nor_is_touched(rig):
    variables = {**rig.json("env"), **PATIENT}
    rig.daemon.kill()
    rig.daemon.wait()
    program = rig.start("marks", "quick=5", "tasks=2", "counters=2", "wait", env=variables)
    assert "gfxmon-itt.so" in Path(f"/proc/{program.reach_wait().pid}/maps").read_text()
    assert not changed_code(program.pid)
    program.resume().finish()


def test_each_late_attach_has_names_values_and_whole_frames(manual):
    program = start(manual, "counters=10", "begin", "wait",
                    *["end", "frames=20", "counters=1", "begin", "wait"] * 2).reach_wait()
    for enemies in 22, 24:
        manual.cli("attach", program.pid, "--background")
        program.step()
        report = detach(manual, program)
        assert (domains(report), notes(report)) == ({"main loop": 20}, [])
        assert {each["name"]: each["last"] for each in report["marked_counters"]}["enemies"] == \
            enemies
    until(lambda: not changed_code(program.pid), "the probe to go")


def test_frames_with_ids_overlap_and_end_on_other_threads(manual):
    output = manual.cli("run", "--env", "GFXMON_SHIM_WAIT_MS=600000", "marks", "overlap=50")
    within = [tuple(map(int, line.split())) for line in output.splitlines()]
    frames = rows(manual.json("report", "last"), "SELECT start_ns, time_ns FROM frames")
    assert len(frames) == len(within) == 50
    for i, ((begin, end), (after_begin, before_end)) in enumerate(zip(frames, within)):
        assert begin <= after_begin and before_end <= end
        assert i == 0 or within[i - 1][0] < begin < frames[i - 1][1]


@pytest.mark.alone
def test_stutters_in_a_domain_have_their_causes_under_auto_detect(rig):
    program = rig.start("marks", "stalls", env={**rig.json("env"), **PATIENT}).finish()
    report = rig.report(program)
    surface, = (each["surface"] for each in report["frame_domains"] if each["name"] == "main loop")
    stutters = {each["frame"]: each for each in report["stutters"] if each["surface"] == surface}
    assert stutters.keys() >= set(range(39, 320, 40))
    assert usual([stutters[i] for i in range(39, 320, 80)], lambda each: tuple(chain(each))) == \
        (("cpu", "find_paths"),)
    assert usual([stutters[i] for i in range(79, 320, 80)], lambda each: tuple(chain(each))) == \
        (("sleep", "back_off"),)
    assert stutters[39]["message"].startswith("Frame 39 of main loop took ")


@pytest.mark.alone
def test_submitted_frames_are_told_apart_as_slow_and_fast(manual):
    report = run(manual, "submit=250")
    domain, = report["frame_domains"]
    planted = range(39, 250, 40)
    assert (domain["frames"], top(domain["slow"]), top(domain["fast"])) == \
        (250, "find_paths", "simulate")
    assert usual([each for each in report["stutters"] if each["frame"] in planted],
                 lambda each: each["function"]) == "find_paths"

    by_frame = manual.json("hotspots", "last", "--by", "frame")["frames"]
    assert [each["frame"] for each in by_frame[:5]] == [each["frame"] for each in domain["longest"]]
    assert {top(each) for each in by_frame if each["frame"] in planted} == {"find_paths"}
    assert top(manual.json("hotspots", "last", "--domain", "MAIN*", "--frame", 39)) == "find_paths"
    assert top(manual.json("hotspots", "last", "--fast")) == "simulate"
    manual.cli("hotspots", "last", "--frame", 0)
    manual.refusal("NO_SUCH_FRAME", "hotspots", "last", "--frame", 250)
    manual.refusal("NO_SUCH_DOMAIN", "hotspots", "last", "--domain", "other")


def test_tasks_counters_and_the_names_of_threads(manual):
    report = run(manual, "counters=5", "tasks=30", "clocked=1500")
    tasks = {task["name"]: task for task in report["tasks"]}
    assert {name: task["count"] for name, task in tasks.items()} == \
        {"load": 30, "update": 30, "physics": 30, "usleep": 1}
    assert tasks["update"]["total_ms"] >= tasks["physics"]["total_ms"] + 29 >= 89
    assert tasks["usleep"]["total_ms"] == 1.5
    assert dict(rows(report, "SELECT names.name, depth FROM tasks JOIN names ON tasks.name = id")) \
        == {"load": None, "update": 0, "physics": 1, "usleep": 0}
    assert rows(report, "SELECT count(*) FROM tasks AS a JOIN tasks AS b ON a.depth = 0 AND "
                "b.depth = 1 AND a.start_ns <= b.start_ns AND b.end_ns <= a.end_ns") == [(30,)]

    assert [tuple(each.values()) for each in report["marked_counters"]] == [
        ("calls", "main loop", 5, 1, 5, 5), ("enemies", "world", 10, 2, 11, 10),
        ("heat", "world", 5, -3.5, 0.5, -3.5)]
    assert manual.json("hotspots", "last", "--by", "thread")["hotspots"][0]["thread"] == \
        "a worker with a long name"
    assert "\nTasks\n" in manual.cli("report", "last")


def test_a_pause_keeps_its_frames_and_samples_out(manual):
    report = run(manual, "frames=30", "paused=40", "frames=30")
    assert (counts(report), [gap["kind"] for gap in report["gaps"]]) == ([("itt", 60)], ["paused"])
    assert not any("find_paths" in stack for stack in some(manual.folded("last")))
    assert "the program had paused ITT" in manual.cli("report", "last")


def test_a_frame_with_a_pause_in_it_counts_and_has_no_time(manual):
    report = run(manual, *["begin", "pause", "resume", "end"] * 3, "frames=2")
    assert notes(report) == []
    assert [bool(row["frame_ms"]) for row in manual.frames(report)] == [False] * 3 + [True] * 2


def test_an_attach_in_a_pause_leaves_out_all_until_its_end(manual):
    program = start(manual, "pause", "wait", "work=200", "resume", "frames=20").reach_wait()
    manual.cli("attach", program.pid, "--background")
    report = manual.report(program.resume().finish())
    assert (counts(report), report["gaps"][0]["start_s"]) == ([("itt", 20)], 0)
    assert not any("find_paths" in stack for stack in some(manual.folded("last")))


def test_a_forked_child_has_every_frame_and_no_capture_unless_it_marks(manual):
    run(manual, "quick=5", "child=0", "child=10", "quick=2")
    reports = [manual.json("report", each["path"]) for each in manual.json("list")]
    assert len(reports) == 2, manual.cli("log")
    for report, frames in zip(reports, (7, 10)):
        assert_whole(report, ("itt", frames))


def test_a_counter_that_is_thinned_keeps_its_extremes_and_its_last_value(manual):
    counters = run(manual, "counters=100000")["marked_counters"]
    assert [(each["min"], each["max"], each["last"]) for each in counters] == [
        (1, 100000, 100000), (2, 200001, 200000), (-99998.5, 0.5, -99998.5)]
    assert counters[0]["count"] < 100000


@pytest.mark.alone
def test_a_flood_of_tasks_is_thinned_and_costs_no_frame(manual):
    report = run(manual, *["flood=100000", "frames=1"] * 10)
    left_out = int(message(report, "ITT_THINNED").split("at least ")[1].split()[0])
    assert_whole(report, ("itt", 10))
    assert report["tasks"][0]["count"] + left_out == 1000000


def test_many_domains_odd_names_and_the_old_calls(manual):
    report = run(manual, "domains=300", "legacy=3", b"domain=\x1b[2J\xff" + b"x" * 300, "quick=2",
                 "domain=", "quick=4", "domain=main loop", "quick=5", "release")
    assert domains(report) == {**{f"domain {i}": 2 for i in range(300)}, "old": 3, "[unnamed]": 4,
                               "\\x1b[2J\\xff" + "x" * 162: 2, "main loop": 5}
    manual.refusal("NO_SUCH_DOMAIN", "hotspots", "last", "--domain", "domain*")
    assert "\x1b" not in manual.cli("hotspots", "last", "--by", "domain", "-n", 400)


@pytest.mark.alone
def test_llvms_openmp_runtime_marks_its_regions(manual):
    report = run(manual, program="openmp")
    region, = (each for each in report["frame_domains"] if "$omp$parallel" in each["name"])
    assert region["name"].startswith("main$omp$parallel:2@")
    assert (region["frames"], top(region)) == (100, "blur_rows")


def test_without_a_collector_the_capture_and_the_log_say_what_to_set(manual):
    program = manual.start("marks", "quick=1", "wait").reach_wait()
    manual.cli("attach", program.pid, "--background")
    assert 'eval "$(gfxmon env)"' in manual.await_code(program.pid, "ITT_INACTIVE")["fix"]
    assert "ITT is present but inactive" in message(detach(manual, program),
                                                    "ITT_INACTIVE")
    manual.refusal("ITT_INACTIVE", "hotspots", "last", "--by", "domain")

    manual.cli("run", "--env", "INTEL_LIBITTNOTIFY64=", "marks")
    assert notes(manual.json("report", "last")) == ["ITT_INACTIVE"]


@pytest.mark.parametrize("launcher, words", [
    ("usr/bin/flatpak", ["flatpak"]), ("snap/bin/blender", ["blender"]),
    ("flatpak/exports/bin/org.example.Game", ["org.example.Game"]),
    ("sniper/_v2-entry-point", ["nice", "sniper/_v2-entry-point"])])
def test_a_sandbox_that_cannot_load_the_collector_is_not_told_of_it(manual, launcher, words):
    collector = manual.json("env")["INTEL_LIBITTNOTIFY64"]
    script = manual.home() / launcher
    script.parent.mkdir(parents=True)
    script.write_text(f'#!/bin/sh\nexec bwrap --dev-bind / / --bind /dev/null {collector} "$@"\n')
    script.chmod(0o755)
    search = ["--env", f"PATH={script.parent}:{manual.bin}:/usr/bin"]

    checked = [*words, "valgrind", "--quiet", "--error-exitcode=9", "marks", "quick=5"]
    manual.cli("run", *search, *checked)

    named = f"INTEL_LIBITTNOTIFY64={collector}"
    assert named in manual.cli("run", *search, "--env", named, *words, "env").splitlines()


def test_a_domain_that_is_never_enabled_is_named(manual):
    assert notes(run(manual, "enable=0", "frames=5")) == ["ITT_NOT_CALLED"]

    report = run(manual, "enable=0", "frames=5", "domain=late", "enable=0", "domain=b", "frames=5",
                 "domain=late", "enable=1", "frames=5")
    assert domains(report) == {"b": 5, "late": 5}
    assert message(report, "ITT_DOMAIN_DISABLED").endswith(": main loop")

    program = start(manual, "enable=0", "frames=5", "wait").reach_wait()
    manual.cli("attach", program.pid, "--background")
    assert message(detach(manual, program), "ITT_DOMAIN_DISABLED").endswith("main loop")


@pytest.mark.parametrize("steps, frames, code, particulars", [
    (["begin"], [], "ITT_FRAME_NOT_ENDED", "1 in main loop"),
    (["frames=3", "begin", "begin", "begin", "end"], [("itt", 4)], "ITT_FRAME_NOT_ENDED",
     "2 in main loop"),
    (["end", "end"], [], "ITT_FRAME_NOT_BEGUN", "2 in main loop"),
    (["frames=3", "clock"], [("itt", 3)], "ITT_FRAME_NOT_BEGUN", "1 in main loop"),
    (["task", "task"], [], "ITT_TASK_NOT_ENDED", "at least 2"),
    (["pause", "frames=3"], [], "ITT_PAUSED", "outside that time"),
])
def test_a_mark_that_does_not_count_is_told(manual, steps, frames, code, particulars):
    report = run(manual, *steps)
    assert counts(report) == frames
    assert message(report, code).endswith(particulars)
    assert code in manual.codes(report["pid"])


def test_frames_shorter_than_the_time_between_samples_are_told(manual):
    report = run(manual, "quick=50")
    assert message(report, "FRAMES_TOO_SHORT").endswith(" ms in main loop")
    assert "[FRAMES_TOO_SHORT]" in manual.try_cli("hotspots", "last", "--by", "frame").stderr
    assert "FRAMES_TOO_SHORT" not in notes(run(manual, "frames=20"))


def test_the_collector_needs_only_libc_and_exports_two_names(machine):
    collector = machine.bin / "gfxmon-itt.so"
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", collector], text=True)
    assert symbols.split() == ["__itt_api_init", "gfxmon_mark"]
    assert {line.split()[0] for line in subprocess.check_output(["ldd", collector], text=True)
            .splitlines()} == {"linux-vdso.so.1", "libc.so.6", "/lib64/ld-linux-x86-64.so.2"}
