"""The script of `make test-hardware`, on the software drivers and on programs that misbehave."""
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from rig import BUILD, LIBRARIES, SOURCE, Rig, until, with_mounts
from sysfs import Computer


class Hardware:
    """A copy of the script and of its programs, which any user can reach and a test may replace."""

    def __init__(self, rig):
        self.rig = rig
        self.script = shutil.copytree(SOURCE / "tests/hardware", rig.directory / "script") / "run"
        self.build, self.tmp = rig.directory / "build", rig.directory / "tmp"
        shutil.copytree(BUILD / "hardware", self.build / "hardware")
        for program in rig.bin.iterdir():
            (self.build / program.name).symlink_to(program)
        self.tmp.mkdir()
        self.tmp.chmod(0o1777)

    def replace(self, name, script):
        """The script has the real program as $real."""
        wrapper = self.build / "hardware" / name
        wrapper.write_text(f"#!/bin/bash\nreal={self.rig.bin / name}\n{script}\n")
        wrapper.chmod(0o755)

    def start(self, only, *options, prefix=(), env=None, user=None):
        env = {"GFXMON_BUILD": str(self.build), "TMPDIR": str(self.tmp), **(env or {})}
        return self.rig.start(*prefix, self.script, "--no-sudo", "--only", only, *options, env=env,
                              user=user, stderr=subprocess.STDOUT)

    def finish(self, program, status):
        """The result and the detail of each row, by its API and its check."""
        self.text = program.communicate(timeout=120)[0].decode()
        assert program.returncode == status, self.text
        assert list(self.tmp.iterdir()) == []
        lines = [[cell.strip() for cell in line.split(" | ")]
                 for line in re.findall(r"^\| (.*)\|$", self.text, re.MULTILINE)[2:]]
        self.devices = {device for _, device, *_ in lines}
        return {f"{api}: {check}": (result, detail) for api, _, check, result, detail in lines}

    def run(self, only, *options, status=0, **settings):
        return self.finish(self.start(only, *options, **settings), status)

    def remedy(self, detail):
        number = re.search(r"\((\d+)\)$", detail)[1]
        return re.search(rf"^{number}\. (.*)", self.text, re.MULTILINE)[1]


@pytest.fixture
def hardware(machine):
    with Rig(machine) as rig:
        yield Hardware(rig)


@pytest.mark.alone
def test_rows_pass_on_the_software_drivers_for_an_ordinary_user(hardware):
    rows = hardware.run("GLX: frames, attach|Wayland: frames|EGL offscreen: planted|"
                        "compute: launches, attach",
                        "--user=65534:65534", env={"WAYLAND_DISPLAY": ""})
    assert rows.pop("EGL on Wayland: has a device") == ("skipped", "no Wayland display (1)")

    # On a busy machine the stalls' causes cannot be judged, but all have to be found.
    assert re.match("9 of 9 found|all 9 were found", rows.pop("EGL offscreen: planted stalls")[1])
    assert [result for result, _ in rows.values()] == ["passed"] * 2
    assert rows["GLX: frames, attach"][1] == "90 of 90 frames"
    assert {device.rpartition(" ")[2] for device in hardware.devices - {""}} == {"(software)"}


def test_without_root_it_runs_what_it_can_and_says_why_not_the_rest(hardware):
    rows = hardware.run("EGL offscreen|CUDA:|fdinfo", user="nobody",
                        env={"LD_LIBRARY_PATH": str(hardware.rig.bin)})
    assert rows["EGL offscreen: runs without gfxmon"][0] == "passed"
    result, detail = rows["EGL offscreen: planted stalls"]
    assert (result, detail) == ("skipped", "no root, and so no eBPF (1)")
    assert "sudo" in hardware.remedy(detail)
    assert rows["fdinfo: has a device"] == ("skipped", "no GPU with a DRM driver (3)")

    # The stand-in for libcuda is on the library path, and must not pass for a GPU.
    result, detail = rows["CUDA: has a device"]
    assert result == "skipped" and "cuDriverGetVersion" in detail


def test_root_without_the_capability_for_ebpf_is_told_so(hardware):
    rows = hardware.run("EGL offscreen: frames, attach",
                        prefix=["setpriv", "--bounding-set=-sys_admin"])
    result, detail = rows["EGL offscreen: frames, attach"]
    assert (result, detail) == ("skipped", "no eBPF: MISSING_CAPABILITY (1)")
    assert "--cap-add" in hardware.remedy(detail) and "CAP_SYS_ADMIN" in hardware.text


def test_a_wrong_count_fails_its_row(hardware):
    hardware.replace("draw-glx", 'exec $real "${@/play=90/play=89}"')
    assert hardware.run("GLX: (runs|frames, attach)", status=1) == {
        "GLX: runs without gfxmon": ("passed", ""),
        "GLX: frames, attach": ("failed", "expected frames [90]; saw [89]")}


def test_a_failure_names_neither_user_nor_host_nor_home(hardware):
    hardware.replace("draw-glx", '[[ $* = *identify ]] && exec $real "$@"\n'
                                 'echo "$(id -un)@$(uname -n) lacks $HOME/a|b" >&2; exit 3')
    rows = hardware.run("GLX: (runs|planted)", user="nobody", status=1)
    host = "localhost" if socket.gethostname() == "localhost" else "HOST"
    assert rows == {
        "GLX: runs without gfxmon": ("failed", "expected draw-glx to succeed; saw it exit with 3: "
                                               f"USER@{host} lacks ~/a\\|b"),
        "GLX: planted stalls": ("skipped", "the workload fails even without gfxmon (1)")}


def hang(hardware):
    """Has draw-glx hang, with a child in another session. Gives the file with the child's pid."""
    pid_file = hardware.rig.directory / "stray"
    hardware.replace("draw-glx", '[[ $* = *identify ]] && exec $real "$@"\ntrap "" TERM\n'
                                 f'setsid sleep 600 & echo $! > {pid_file}\nwait')
    return pid_file


@pytest.mark.alone
def test_a_row_that_hangs_is_ended_and_the_total_time_holds(hardware):
    stray = hang(hardware)
    rows = hardware.run("GLX: (runs|planted)", "--row-seconds=4", "--seconds=8", status=1)
    assert rows == {
        "GLX: runs without gfxmon": (
            "failed", "expected draw-glx to end; saw a hang, and ended it after 4 s"),
        "GLX: planted stalls": ("skipped", "the time for the whole test ran out (1)")}
    assert "\n0 passed, 1 failed, 1 skipped in " in hardware.text
    assert not Path("/proc", stray.read_text().strip()).exists()


def test_an_interrupted_test_prints_its_table_and_leaves_nothing(hardware):
    stray = hang(hardware)
    program = hardware.start("GLX: frames, attach")
    until(lambda: stray.exists() and stray.read_text(), "the workload")
    program.send_signal(signal.SIGINT)
    assert hardware.finish(program, 2) == {
        "GLX: frames, attach": ("skipped", "the test was interrupted (1)")}
    assert not Path("/proc", stray.read_text().strip()).exists()


def with_gpu(computer, nodes, *script):
    """A prefix for a command that sees this computer's GPU, whose device files are plain files."""
    for link in computer.root.glob("sys/*/*/**/*"):
        if link.is_symlink() and link.parent.name in ("devices", "drm"):
            target = link.resolve()
            link.unlink()
            link.symlink_to(target)
    (computer.root / "sys/class").mkdir(exist_ok=True)
    return with_mounts(" && ".join([
        "mount -t tmpfs none /dev", "mkdir /dev/shm /dev/dri", "mknod /dev/null c 1 3",
        "mknod /dev/urandom c 1 9", f"touch {nodes}", *script,
        *(f"mount --bind {computer.root}/{name} /{name}"
          for name in ("proc/driver", "sys/bus/pci", "sys/class"))]))


def with_nvidia(hardware, mode="own"):
    """The tests have no GPU, so stand-ins keep the rows for one from breaking unseen."""
    computer = Computer(hardware.rig)
    computer.pci("0000:01:00.0", "10de:2204", "nvidia")
    computer.write("proc/driver/nvidia/gpus/0000:01:00.0/information", "Device Minor: \t 0")
    shutil.copy(hardware.rig.bin / "libnvml_standin.so", computer.root / "lib/libnvidia-ml.so.1")
    hardware.replace("list-devices", r"printf 'Stand-in\tNVIDIA CUDA 12.0\tgpu\t\t\n'")
    hardware.replace("compute-cuda", f'echo $$ {mode} > /dev/nvml; exec $real "$@" 9< /dev/nvidia0')
    return with_gpu(computer, "/dev/nvidia0 /dev/nvidiactl", "mount -t tmpfs none /var/cache",
                    f"ldconfig -X -C /dev/ld.so.cache {computer.root}/lib",
                    "mount --bind /dev/ld.so.cache /etc/ld.so.cache")


def test_cuda_and_nvml_have_their_counts_figures_and_cost(hardware):
    rows = hardware.run("CUDA: launches, attach|NVML: .*profile", prefix=with_nvidia(hardware))
    assert rows["CUDA: launches, attach"] == ("passed", "48 of 48 launches, 3300 of 3300 bytes")
    result, detail = rows["NVML: readings of a profile"]
    assert result == "passed" and re.fullmatch(
        r"load 35%, video memory 300 MiB, .*; a reading takes \d+ us .*", detail)


@pytest.mark.slow
@pytest.mark.alone
def test_every_api_with_a_software_driver_passes(hardware):
    passed = {name.partition(":")[0] for name, (result, _) in hardware.run("").items()
              if result == "passed" and "without gfxmon" not in name}
    assert passed >= {"GLX", "EGL on X11", "EGL on Wayland", "EGL offscreen", "Vulkan on X11",
                      "Vulkan compute", "OpenCL"}


@pytest.mark.slow
@pytest.mark.alone
def test_every_row_for_nvidia_passes(hardware):
    rows = hardware.run("CUDA:|NVML", prefix=with_nvidia(hardware))
    assert [result for result, _ in rows.values()] == ["passed"] * 8
    assert rows["NVML: readings in the sandbox"][1] == "GPU's load 85%, GPU's memory 2300 MiB"


@pytest.mark.slow
def test_an_nvml_that_does_not_start_fails_every_row_with_its_reason(hardware):
    rows = hardware.run("NVML", prefix=with_nvidia(hardware, "broken"), status=1)
    assert [(result, "NVML does not start" in detail) for result, detail in rows.values()] == \
        [("failed", True)] * 4


@pytest.mark.slow
def test_every_row_for_fdinfo_passes(hardware):
    computer = Computer(hardware.rig)
    computer.amd()
    info = computer.write("fdinfo/9", "")
    hardware.replace("draw-egl", f"""
        [[ $1 = device=0 ]] || exit 2
        [[ $* = *identify ]] && exec printf 'Stand-in\\tMesa\\n'
        mount --bind {info.parent} /proc/$$/fdinfo
        while sleep 0.1; do
            printf 'drm-%s\\n' 'driver: amdgpu' 'client-id: 9' "engine-gfx: $(date +%s%N) ns" \\
                > {info}.new
            mv {info}.new {info}
        done &
        exec $real "$@" 9< /dev/dri/renderD128""")
    rows = hardware.run("fdinfo", prefix=with_gpu(computer, "/dev/dri/renderD128"))
    assert [result for result, _ in rows.values()] == ["passed"] * 4


@pytest.mark.slow
@pytest.mark.alone
def test_stalls_that_are_not_found_fail_their_row(hardware):
    hardware.replace("draw-glx", 'exec $real "${@/stall=80/stall=0}"')
    result, detail = hardware.run("GLX: planted", status=1)["GLX: planted stalls"]
    assert result == "failed" and detail.startswith("expected stalls found 9; saw ")


@pytest.mark.slow
def test_the_archive_needs_no_python_bus_library_or_loader_of_the_machine(hardware):
    archive = hardware.rig.directory / "packed.tar.gz"
    subprocess.run(["make", "-s", "hardware-archive", f"BUILD={os.path.relpath(BUILD, SOURCE)}",
                    f"HARDWARE_ARCHIVE={archive}"], cwd=SOURCE, check=True)
    subprocess.run(["tar", "xf", archive], cwd=archive.parent, check=True)
    hardware.script = archive.parent / "packed/run"

    hidden = [Path("/usr/bin/python3"), Path("/usr/bin/dbus-daemon"),
              *(LIBRARIES / name for name in ("libbpf.so.1", "libsqlite3.so.0", "libEGL.so.1"))]
    rows = hardware.run("EGL offscreen: frames, attach", prefix=with_mounts(" && ".join(
        [*(f"mount --bind /dev/null {path.resolve()}" for path in hidden),
         f"mount -t tmpfs none {BUILD}"])))
    assert rows == {"EGL offscreen: frames, attach": ("passed", "90 of 90 frames")}
    assert "taken from the archive: libEGL.so.1\n" in hardware.text
