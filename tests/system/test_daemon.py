"""Starting gfxmond, and the shape of the programs."""
import re
import subprocess

import pytest

from rig import BUILD, SOURCE, stopped, until, with_mounts


def failed_start(rig, *extra, config="", prefix=(), **options):
    daemon = rig.start(*prefix, *rig.daemon_command(config), *extra, stderr=subprocess.PIPE,
                       **options)
    return daemon.finish(status=1).errors.decode()


def test_it_needs_root(fresh):
    assert "NOT_PRIVILEGED" in failed_start(fresh, user="nobody")


def test_it_needs_its_capabilities(fresh):
    drop = ["setpriv", "--bounding-set=-sys_admin,-bpf,-perfmon"]
    assert re.search("MISSING_CAPABILITY.*: CAP_SYS_ADMIN[.]", failed_start(fresh, prefix=drop))
    assert "MISSING_CAPABILITY" in (fresh.logs / "MonitorLog.txt").read_text()


def test_it_needs_btf(fresh):
    hide = with_mounts("mount -t tmpfs none /sys/kernel/btf")
    assert re.search("NO_BTF.*CONFIG_DEBUG_INFO_BTF", failed_start(fresh, prefix=hide))


def test_it_needs_a_bus(fresh):
    env = {"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={fresh.directory}/none"}
    assert "BUS_UNAVAILABLE" in failed_start(fresh, env=env)


def test_a_second_daemon_gives_way(rig):
    assert "BUS_NAME_REFUSED" in failed_start(rig)
    assert rig.json("status")["pid"] == rig.daemon.pid


def test_it_names_what_is_wrong_with_its_arguments(fresh):
    assert "line 2: Auto must be yes or no" in failed_start(fresh, config="[Detect]\nAuto=maybe\n")
    assert "BAD_CONFIG" in failed_start(fresh, "--config", "/no/such/file")
    assert "DIRECTORY_UNUSABLE" in failed_start(fresh, "--log-dir", "/dev/null/log")
    assert "NO_SUCH_PROCESS" in failed_start(fresh, "--only-tree", 4194304)


def test_frames_are_recorded_without_the_daemon_taking_part(rig):
    program = rig.draw("glx", "open frames=30 wait frames=50 wait").reach_wait()
    path = rig.report(program)["path"]
    with stopped(rig.daemon.pid):
        program.step()
        until(lambda: rig.json("report", path)["frames"] == 80, "the frames")


@pytest.mark.parametrize("program, forbidden", [
    ("gfxmond", "sqlite|libdw|glib"),
    ("gfxmon", "gtk|glib|libbpf"),
    ("gfxmon-agent", "gtk|sqlite"),
])
def test_programs_link_only_what_they_should(program, forbidden):
    libraries = subprocess.check_output(["ldd", BUILD / program], text=True)
    assert "libcjson" in libraries and not re.search(forbidden, libraries)


@pytest.mark.alone
def test_the_demo_shows_reports_a_failure_and_the_log(fresh):
    demo = fresh.start(SOURCE / "tests/demo", fresh.bin, env={"DISPLAY": ""})
    text = "\n".join(demo.finish().lines)
    for expected in (r"vkcube \(pid (.*\n)+?.*\(attach\)", r"Frames +300\n", r"glxgears \(pid",
                     r"\[NO_SUCH_PROCESS\]", r"info ATTACHED \(auto\)"):
        assert re.search(expected, text)
