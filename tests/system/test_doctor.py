"""gfxmon doctor: the machine by trying, one program step by step, and the bundle."""
import json
import os
import re
import shutil
import subprocess

import pytest

from rig import LIBRARIES, changed_code, until, with_mounts

MACHINE = ["bus", "daemon", "disk", "tray", "privilege", "btf", "uprobes", "perf", "bpf",
           "lockdown", "security", "config"]
PROGRAM = ["process", "libraries", "functions", "probes", "hits", "policy"]


def doctor(rig, *arguments, **options):
    result = rig.try_cli("doctor", "--json", *arguments, **options)
    checks = {check["check"]: check for check in json.loads(result.stdout)}
    assert result.returncode == any(check["status"] == "failed" for check in checks.values())
    return checks


def problems(checks):
    """Gives the code of each check that failed or warned, all of which must have a fix."""
    found = [check for check in checks.values() if check["status"] in ("failed", "warning")]
    assert [check for check in found if not check["fix"]] == []
    return {check["check"]: check["code"] for check in found}


def test_a_sound_machine_passes_every_check(rig):
    checks = doctor(rig, user="nobody")
    assert list(checks) == [*MACHINE, "cpus"] and problems(checks) == {}
    assert [name for name in checks if checks[name]["status"] != "ok"] == ["tray"]


def test_it_works_without_a_daemon_or_a_bus(fresh):
    checks = doctor(fresh, env={"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={fresh.directory}/none"})
    assert list(checks) == MACHINE and checks["uprobes"]["status"] == "ok"
    assert problems(checks) == {"bus": "BUS_UNAVAILABLE", "daemon": "DAEMON_NOT_RUNNING"}


def test_without_root_it_checks_what_it_can(fresh):
    checks = doctor(fresh, user="nobody", env={"PATH": str(fresh.bin)})
    assert problems(checks) == {"daemon": "DAEMON_NOT_RUNNING", "sudo": "ELEVATION_FAILED",
                                "privilege": "NOT_PRIVILEGED"}
    assert (checks["btf"]["status"], checks["uprobes"]["status"]) == ("ok", "skipped")


LOCKED = ("mount -t tmpfs none /sys/kernel/security && "
          "echo 'none integrity [confidentiality]' > /sys/kernel/security/lockdown")


@pytest.mark.parametrize("prefix, code, failing", [
    (with_mounts("mount -t tmpfs none /sys/kernel/btf"), "NO_BTF", ["btf", "bpf"]),
    (with_mounts("mount -t tmpfs none /sys/bus/event_source"), "NO_UPROBES", ["uprobes", "bpf"]),
    (["setpriv", "--bounding-set=-sys_ptrace"], "MISSING_CAPABILITY", ["privilege"]),
    (["unshare", "--map-root-user"], "MISSING_CAPABILITY", ["privilege"]),
    (["deny", "bpf"], "DENIED_BY_POLICY", ["bpf", "security"]),
    (["deny", "perf_event_open"], "DENIED_BY_POLICY", ["uprobes", "perf", "security"]),
    # A real lockdown cannot be lifted again, so this is its file and its refusal.
    ([*with_mounts(LOCKED), "deny", "bpf"], "KERNEL_LOCKDOWN", ["bpf", "lockdown"]),
])
def test_what_the_kernel_lacks_or_denies_is_named_by_both(fresh, prefix, code, failing):
    assert problems(doctor(fresh, prefix=prefix)) == {"daemon": "DAEMON_NOT_RUNNING",
                                                      **dict.fromkeys(failing, code)}
    daemon = fresh.start(*prefix, *fresh.daemon_command(), stderr=subprocess.PIPE)
    assert code in daemon.finish(status=1).errors.decode()


def test_types_that_the_programs_cannot_use_are_named(fresh):
    broken = with_mounts("head -c 4096 /sys/kernel/btf/vmlinux > btf && "
                         "mount --bind btf /sys/kernel/btf/vmlinux")
    assert problems(doctor(fresh, prefix=broken))["bpf"] == "KERNEL_UNSUPPORTED"


def test_a_daemon_of_another_version_is_named(idle):
    version = idle.cli("--version").split()[1].encode()
    other = idle.directory / "other"
    shutil.copytree(idle.bin, other)
    (other / "gfxmond").write_bytes(re.sub(b"(?<!_)" + re.escape(version), b"9" + version[1:],
                                           (other / "gfxmond").read_bytes()))
    idle.start_daemon(env={"PATH": str(other)})
    assert problems(doctor(idle)) == {"daemon": "VERSION_MISMATCH"}


def test_a_mistake_in_the_configuration_is_named(rig):
    (rig.directory / "gfxmond.conf").write_text("[Detect]\nAuto\n")
    assert problems(doctor(rig)) == {"config": "BAD_CONFIG"}


def test_a_disk_that_is_nearly_full_is_named(fresh):
    small = with_mounts("mount -t tmpfs -o size=8M none $HOME")
    assert problems(doctor(fresh, prefix=small))["disk"] == "DISK_SPACE_LOW"


def test_a_session_with_a_tray_and_one_without(rig):
    bus = rig.start("dbus-daemon", "--session", "--print-address",
                    f"--address=unix:path={rig.directory}/session")
    env = {"DBUS_SESSION_BUS_ADDRESS": bus.read_line().strip()}
    assert problems(doctor(rig, env=env)) == {"tray": "NO_TRAY"}

    rig.start("/usr/bin/python3", "-c", """import dbus
dbus.SessionBus().request_name("org.kde.StatusNotifierWatcher")
input("waiting\\n")""", env=env).reach_wait()
    assert doctor(rig, env=env)["tray"]["status"] == "ok"


@pytest.mark.parametrize("api, function", [("glx", "glXSwapBuffers in libGLX.so.0"),
                                           ("vulkan", "vkQueuePresentKHR in libvulkan_lvp.so")])
def test_a_program_that_is_captured_passes_every_step(rig, api, function):
    program = rig.draw(api, "open frames=12 wait", user="nobody").reach_wait()
    checks = doctor(rig, f"draw-{api}", user="nobody")
    assert [checks[step]["status"] for step in PROGRAM] == ["ok"] * len(PROGRAM)
    assert function in checks["functions"]["message"]
    assert "12 presents" in checks["hits"]["message"]
    assert problems(doctor(rig, program.pid, user="daemon")) == {"process": "NOT_YOUR_PROCESS"}


@pytest.mark.parametrize("steps, step, code", [
    ("wait", "libraries", "NO_GRAPHICS"),
    ("open wait", "hits", "NEVER_PRESENTS"),
    ("name=firefox open wait", "policy", "IGNORED"),
    ("name=dota2 open wait", "policy", "ANTI_CHEAT"),
    ("dlopen=libgtk-4.so.1 open frames=1 wait", "policy", "DESKTOP_PROGRAM"),
])
def test_the_step_that_fails_is_named_with_its_fix(rig, steps, step, code):
    program = rig.draw("glx", steps).reach_wait()
    checks = doctor(rig, program.pid)
    assert problems(checks) == {step: code}
    assert f"[{code}]\n{' ' * 20}Fix: {checks[step]['fix']}" in rig.try_cli(
        "doctor", program.pid).stdout


def test_a_launcher_is_told_from_its_game(rig):
    launcher = rig.draw("glx", "fork open wait").reach_wait()
    game = launcher.lines[0].split()[1]
    assert f"started process {game}," in doctor(rig, launcher.pid)["libraries"]["message"]


def test_a_driver_that_auto_detect_cannot_notice_is_named(rig):
    driver = shutil.copy(rig.bin / "draw-builtin", rig.directory / "engine")
    program = rig.start("/usr/bin/python3", "-c", f"""import mmap
code = mmap.mmap((file := open("{driver}")).fileno(), 0, prot=mmap.PROT_READ | mmap.PROT_EXEC)
input("waiting\\n")""").reach_wait()
    assert problems(doctor(rig, program.pid)) == {"policy": "NOT_DETECTED"}


def test_a_program_is_looked_into_without_a_daemon_and_not_touched(fresh):
    fake = shutil.copy(LIBRARIES / "libXau.so.6", fresh.directory / "libEGL.so.1")
    sound = fresh.draw("vulkan", "open wait").reach_wait()
    broken = fresh.draw("glx", f"open dlopen={fake} wait").reach_wait()

    checks = doctor(fresh, sound.pid)
    assert "vkQueuePresentKHR" in checks["functions"]["message"]
    assert problems(checks) == dict.fromkeys(["daemon", "probes"], "DAEMON_NOT_RUNNING")
    assert changed_code(sound.pid) == set()
    assert problems(doctor(fresh, broken.pid))["functions"] == "FUNCTION_NOT_FOUND"
    guarded = fresh.draw("glx", "open wait", env={"SteamAppId": "730"}).reach_wait()
    assert problems(doctor(fresh, guarded.pid))["policy"] == "ANTI_CHEAT"
    assert problems(doctor(fresh, 4194304))["process"] == "NO_SUCH_PROCESS"


def test_the_bundle_has_about_checks_and_log_without_user_host_or_home(rig):
    home = rig.home("nobody")
    game = shutil.copy(rig.bin / "draw-glx", home / "nobody-at-secretbox")
    program = rig.start(game, "open", "frames=40", user="nobody").finish()
    until(lambda: "PROGRAM_ENDED" in rig.codes(program.pid), "the end")

    prefix = ["unshare", "--uts", "sh", "-c", f'hostname secretbox; HOME={home} exec "$@"', "sh",
              "setpriv", "--reuid", "nobody", "--regid", "nogroup", "--clear-groups"]
    rig.cli("doctor", "--bundle", home / "bundle.txt", prefix=prefix)
    text = (home / "bundle.txt").read_text()
    for part in (os.uname().release, "ok       uprobes", "has 40 frames"):
        assert part in text
    for secret in ("nobody", "secretbox", str(home)):
        assert secret not in text
    assert rig.cli("doctor", "--bundle", "-").startswith("== gfxmon about")
    rig.refusal("FILE_UNWRITABLE", "doctor", "--bundle", "/no/such/directory/file")
