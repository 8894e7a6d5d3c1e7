"""Programs without a driver, ITT or a Java VM, which are profiled all the same."""
from rig import notes, until

BUSY = """
import select
while not select.select([0], [], [], 0)[0]:
    sum(range(100000))
"""


def await_samples(rig):
    until(lambda: rig.json("list") and rig.json("report", "last")["samples"] > 20, "samples")


def check_profile(report, via):
    assert (report["via"], report["frames"], report["gc"]) == (via, 0, None)
    assert report["samples"] > 20 and notes(report)[0] == "NO_GRAPHICS"
    assert report["opening"]["ran"].startswith("It was profiled for")
    assert f"gfxmon hotspots {report['id']}" in report["opening"]["advice"]


def test_run_profiles_a_program_that_loads_no_driver(manual):
    command = manual.start("gfxmon", "run", "python3", "-c", BUSY)
    await_samples(manual)
    command.resume().finish()
    report, = manual.reports(manual.json("report", "last")["pid"])
    check_profile(report, "run")
    assert manual.codes(report["pid"]) == ["ATTACHED", "NO_GRAPHICS", "PROGRAM_ENDED"]


def test_an_attach_to_it_leads_with_its_profile(manual):
    program = manual.start("python3", "-c", "print('waiting', flush=True)" + BUSY).reach_wait()
    manual.cli("attach", program.pid, "--background")
    await_samples(manual)
    check_profile(manual.report(program.resume().finish()), "attach")


def test_a_shell_that_starts_a_game_gets_no_capture(manual):
    manual.cli("run", "sh", "-c", "sleep 0.3; draw-glx open frames=5; exit")
    assert [capture["frames"] for capture in manual.json("list")] == [5]


def test_a_wrapper_that_is_being_profiled_is_followed_into_the_program_that_it_becomes(manual):
    wrapper = BUSY + "import os; input(); os.execvp('cat', ['cat'])"
    command = manual.start("gfxmon", "run", "python3", "-c", wrapper)
    await_samples(manual)
    command.resume()
    until(lambda: len(manual.json("list")) == 2, "the second capture")
    command.finish()
    assert manual.json("report", "last")["name"] == "cat"
