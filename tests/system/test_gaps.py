"""Where probes come late or fall out, every frame is there, or else a gap."""
import pytest

from rig import assert_whole, changed_code, counts, stopped, until

pytestmark = pytest.mark.alone

APIS = ["glx", "egl", "vulkan"]
PRESENTING_LIBRARIES = {"libGLX", "libEGL", "libvulkan", "libvulkan_lvp"}


def draw(rig, api, steps, **env):
    return rig.draw(api, steps, env={"LD_LIBRARY_PATH": str(rig.bin), **env})


def gap_kinds(report):
    return {gap["kind"] for gap in report["gaps"]}


@pytest.mark.parametrize("api", ["egl", "vulkan"])
def test_an_api_that_is_loaded_after_many_plug_ins_has_every_frame(rig, api):
    """GLX has loaded most of the driver already, so the head start and the nap stand for the time
    that that takes. Both are shorter than the pause that the plug-ins have earned the surveys."""
    program = draw(rig, api, "splash=50 plugins=300 load nap=30 open frames=300",
                   HEAD_START_MS="30").finish()
    assert_whole(rig.report(program), (api, 300), ("glx", 50))


@pytest.mark.parametrize("api", ["egl", "vulkan"])
def test_an_api_that_draws_before_its_probes_are_in_leaves_a_gap_and_is_then_seen(fresh, api):
    fresh.start_daemon()
    program = draw(fresh, api, "splash=1 wait splash=50 wait open frames=30 wait frames=60")
    fresh.await_code(program.reach_wait().pid, "ATTACHED")
    program.step()
    fresh.cli("list")
    with stopped(fresh.daemon.pid):
        program.step()
    fresh.cli("list")
    report = fresh.report(program.resume().finish())
    assert (api, 60) in counts(report) and gap_kinds(report) == {"unwatched"}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("multi_links", [True, False])
def test_probes_come_back_after_a_program_has_discarded_its_code(idle, api, multi_links):
    idle.start_daemon(env={} if multi_links else {
        "LD_PRELOAD": str(idle.bin / "libno_multi_links.so")})
    program = draw(idle, api, "open frames=40 wait drop-code frames=1 wait frames=50").reach_wait()
    probed = changed_code(program.pid) & PRESENTING_LIBRARIES
    program.step()
    until(lambda: probed and changed_code(program.pid) >= probed, "the breakpoints")
    idle.cli("list")
    report = idle.report(program.resume().finish())
    assert report["frames"] in (90, 91) and gap_kinds(report) == {"unwatched"}


def test_frames_after_discarded_code_are_all_there_or_leave_a_gap(rig):
    program = draw(rig, "glx", "open frames=100 drop-code pace=10000 frames=200")
    report = rig.report(program.finish())
    assert report["frames"] > 100
    assert report["frames"] == 300 or gap_kinds(report) == {"unwatched"}


def test_the_loss_of_one_apis_probes_is_noticed_while_another_draws(rig):
    steps = "splash=1 open wait frames=40 drop-code frames=5 splash=70 wait frames=50"
    program = draw(rig, "egl", steps).reach_wait()
    until(lambda: "libEGL" in changed_code(program.pid), "the probes")
    rig.cli("list")
    program.step()
    until(lambda: "libEGL" in changed_code(program.pid), "the breakpoints")
    rig.cli("list")
    report = rig.report(program.resume().finish())
    assert dict(counts(report))["egl"] >= 90 and gap_kinds(report) == {"unwatched"}


def test_probes_come_back_when_code_is_discarded_before_the_first_frame(rig):
    program = draw(rig, "glx", "open wait drop-code wait frames=50").reach_wait()
    rig.cli("list")
    probed = changed_code(program.pid) & PRESENTING_LIBRARIES
    program.step()
    until(lambda: probed and changed_code(program.pid) >= probed, "the breakpoints")
    assert rig.report(program.resume().finish())["frames"] == 50
