"""GPU load and memory, with the real daemon and helper on machines whose GPUs are stand-ins."""
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from rig import change, children, counts, notes, proc_status, some, until, with_mounts
from runs import capture_of_frames
from sysfs import NVIDIA_UUID, Computer

FIGURES = ("load_percent", "video_memory_mb", "system_memory_mb", "device_load_percent",
           "device_memory_mb", "clock_mhz", "memory_clock_mhz", "power_w", "temperature_c")
FIRST_FD = 20
NVIDIA_NODES = {"/dev/nvidia0": "195 0", "/dev/nvidia1": "195 1"}

# With O_PATH no driver is asked, so this is the same on a machine that has a GPU.
HOLDER = f"""
import os, pwd, sys
user, nodes, *command = sys.argv[1:]
for fd, node in enumerate(nodes.split(), {FIRST_FD}):
    os.dup2(os.open(node, os.O_PATH), fd)
os.setgroups([])
os.setgid(pwd.getpwnam(user).pw_gid)
os.setuid(pwd.getpwnam(user).pw_uid)
os.execvp(command[0], command)
"""


def private_dev(nodes):
    return " && ".join(
        ["mount -t tmpfs none /dev", "mkdir -m 1777 /dev/shm"] +
        [f"mkdir -p {os.path.dirname(name)} && mknod -m 666 {name} c {numbers}"
         for name, numbers in {"/dev/null": "1 3", "/dev/urandom": "1 9", **nodes}.items()])


def gpu(name, **figures):
    """As a report has it when no figure changes."""
    return {"name": name, **dict.fromkeys(FIGURES),
            **{key: {"average": value, "peak": value} for key, value in figures.items()}}


class Scene(Computer):
    """A program with these nodes open, and a daemon that sees the computer's GPUs."""

    def __init__(self, rig, nodes, user="nobody", steps="open wait frames=40"):
        super().__init__(rig)
        self.nodes, self.user = dict(nodes), user
        self.script = []
        self.program = rig.start(*with_mounts(private_dev(nodes)), sys.executable, "-c", HOLDER,
                                 user, " ".join(nodes), "draw-glx", *steps.split(),
                                 env={"HOME": str(rig.home(user))}).reach_wait()
        self.mounts = ["proc/driver"]

    def fdinfo(self, text):
        name = f"proc/{self.program.pid}/fdinfo"
        self.write(f"{name}/new", text).rename(self.root / name / str(FIRST_FD))
        if name not in self.mounts:
            self.mounts.append(name)

    def nvml(self, mode):
        """Two GPUs, and the library where the loader finds it without any variable."""
        for minor, address in enumerate(("0000:02:00.0", "0000:01:00.0")):
            self.pci(address, "10de:2204", "nvidia")
            self.write(f"proc/driver/nvidia/gpus/{address}/information",
                       f"GPU UUID: \t {NVIDIA_UUID}\nDevice Minor: \t {minor}")
        shutil.copy(self.rig.bin / "libnvml_standin.so", self.root / "lib/libnvidia-ml.so.1")
        self.nodes["/dev/nvidiactl"] = "1 3"
        self.script += [f"echo {self.program.pid} {mode} > /dev/nvml",
                        "mount -t tmpfs none /var/cache",
                        f"ldconfig -X -C /dev/ld.so.cache {self.root}/lib",
                        "mount --bind /dev/ld.so.cache /etc/ld.so.cache"]

    def start_daemon(self, config=""):
        """The rest of /sys stays, as the daemon needs it."""
        for name in ("sys/class/drm", "sys/bus/pci"):
            (self.root / name).mkdir(parents=True, exist_ok=True)
        for link in [*self.root.glob("sys/class/drm/*"), *self.root.glob("sys/bus/pci/devices/*")]:
            target = link.resolve()
            link.unlink()
            link.symlink_to(target)
        binds = [f"mount --bind {self.root}/{name} /{name}"
                 for name in (*self.mounts, "sys/class", "sys/bus/pci")]
        self.rig.start_daemon(config, prefix=with_mounts(
            " && ".join([private_dev(self.nodes), *self.script, *binds])))

    def attach(self, caller=None):
        self.user = caller or self.user
        self.start_daemon("[Detect]\nAuto=no\n")
        self.rig.cli("attach", self.program.pid, "--background", user=self.user)

    def report(self):
        return self.rig.report(self.program, user=self.user)

    def await_figure(self, key, peak=None):
        until(lambda: any(gpu[key] and peak in (None, gpu[key]["peak"])
                          for gpu in self.report()["gpus"]), key)

    def await_note(self, code):
        return until(lambda: [note["message"] for note in self.report()["notes"]
                              if note["code"] == code], code)[0]

    def finish(self):
        """Whatever became of the GPU's figures, no frame is missing and no helper stays."""
        self.program.resume().finish()
        until(lambda: not children(self.rig.daemon.pid), "the helpers to end")
        report = self.report()
        assert (counts(report), report["lost_events"]) == ([("glx", 40)], 0)
        return report


def amd_scene(rig, node="/dev/dri/renderD128", **options):
    scene = Scene(rig, {node: "226 128"}, **options)
    scene.amd()
    return scene


def nvidia_scene(rig, mode):
    scene = Scene(rig, NVIDIA_NODES)
    scene.nvml(mode)
    scene.attach()
    return scene


def test_a_drm_driver_gives_load_memory_and_sensors(idle):
    # As in a container that has the GPU under another name.
    scene = amd_scene(idle, "/dev/dri/renderD130")
    for name, value in {"freq1_input": 2100000000, "freq2_input": 1000000000,
                        "power1_average": 180000000, "temp1_input": 64000}.items():
        scene.write(f"sys/devices/pci0000:00/0000:03:00.0/hwmon/hwmon3/{name}", value)
    client = "drm-driver:\tamdgpu\ndrm-client-id:\t9\ndrm-memory-vram:\t524288 KiB\n"
    scene.fdinfo(client + "drm-engine-gfx:\t1000 ns")
    scene.attach()
    scene.await_figure("load_percent", 0)

    helper = proc_status(idle.recorder("gfxmon-gpu"))
    assert (helper["Uid"].split(), helper["Seccomp"], int(helper["CapEff"], 16)) == \
        (["65534"] * 4, "2", 0)

    # More than any wait could hold, so that the load does not depend on time.
    scene.fdinfo(client + f"drm-engine-gfx:\t{10 ** 15} ns")
    scene.await_figure("load_percent", 100)
    report = scene.finish()
    found, = report["gpus"]
    assert 0 < found["load_percent"]["average"] <= 50
    assert {**found, "load_percent": None} == gpu(
        "amdgpu 0000:03:00.0", video_memory_mb=512, clock_mhz=2100, memory_clock_mhz=1000,
        power_w=180, temperature_c=64)
    assert notes(report) == []


def test_nvml_gives_the_figures_of_this_program_on_the_gpu_that_it_uses(idle):
    scene = nvidia_scene(idle, "own")
    scene.await_figure("load_percent")
    report = scene.finish()
    assert report["gpus"] == [gpu(
        "nvidia 0000:01:00.0", load_percent=35, video_memory_mb=300, device_load_percent=85,
        device_memory_mb=2300, clock_mhz=1800, power_w=220.5, temperature_c=71)]
    assert NVIDIA_UUID.encode() not in Path(report["path"]).read_bytes()

    text = idle.cli("report", report["path"])
    assert "  GPU         nvidia 0000:01:00.0\n  GPU load    35% on average, 35% at most\n" in text
    assert "  GPU memory  300 MiB of video memory at most\n" in text
    assert "  GPU load    85% on average, 85% at most (whole GPU)\n" in text
    assert "VRAM clock" not in text


def test_auto_detect_makes_only_the_cheap_calls_of_nvml(idle):
    scene = Scene(idle, NVIDIA_NODES, steps="open wait frames=40 wait")
    scene.nvml("own")
    scene.start_daemon()
    idle.await_code(scene.program.pid, "ATTACHED")
    scene.program.step()
    log = Path(f"/proc/{idle.daemon.pid}/root/dev/shm/nvml-calls")
    until(lambda: log.exists() and log.read_text().count("MemoryInfo") >= 6, "three rounds")
    report = scene.finish()

    calls = Counter(log.read_text().split())
    assert (calls.pop("nvmlInit_v2"), calls.pop("nvmlDeviceGetHandleByPciBusId_v2")) == (1, 2)
    assert set(calls) == {"nvmlDeviceGetUtilizationRates", "nvmlDeviceGetMemoryInfo"}
    assert report["gpus"] == [gpu(f"nvidia 0000:0{bus}:00.0", device_load_percent=85,
                                  device_memory_mb=2300) for bus in (1, 2)]
    assert notes(report).count("GPU_PARTLY_READ") == 1
    assert "only the whole GPU's load and memory" in idle.cli("report", report["path"])


def test_figures_of_the_whole_device_are_not_called_the_programs(idle):
    scene = nvidia_scene(idle, "device")
    scene.await_figure("device_load_percent", 85)
    for found in some(scene.finish()["gpus"]):
        assert (found["load_percent"], found["video_memory_mb"]) == (None, None)


def test_an_nvml_that_does_not_start_is_noted(idle):
    scene = nvidia_scene(idle, "broken")
    assert "NVML does not start" in scene.await_note("GPU_UNREADABLE")
    report = scene.finish()
    assert (notes(report), report["gpus"]) == (["GPU_UNREADABLE"], [])
    assert idle.codes(scene.program.pid, user="nobody").count("GPU_UNREADABLE") == 1


def test_an_nvml_that_hangs_costs_no_frame_and_leaves_no_helper(idle):
    scene = nvidia_scene(idle, "hang")
    until(Path(f"/proc/{idle.daemon.pid}/root/dev/shm/hanging").exists, "NVML to hang")
    assert scene.finish()["gpus"] == []


@pytest.mark.parametrize("user", ["nobody", "root"])
def test_root_sees_the_gpu_of_any_program(idle, user):
    scene = amd_scene(idle, user=user)
    scene.fdinfo("drm-driver:\tamdgpu\ndrm-client-id:\t7\ndrm-memory-vram:\t2048 KiB")
    scene.attach(caller="root")
    scene.await_figure("video_memory_mb")
    assert notes(scene.finish()) == []


def test_a_capture_does_without_a_helper_that_cannot_start(idle):
    scene = amd_scene(idle)
    scene.script.append(f"mount --bind /dev/null {idle.bin}/gfxmon-gpu")
    scene.attach()
    assert "gfxmon-gpu" in scene.await_note("HELPER_FAILED")
    assert scene.finish()["gpus"] == []


def test_no_helper_is_started_on_a_machine_without_a_gpu(idle):
    scene = Scene(idle, {})

    # An attempt would leave a note.
    scene.script.append(f"mount --bind /dev/null {idle.bin}/gfxmon-gpu")
    scene.attach()
    report = scene.finish()
    assert (notes(report), report["gpus"]) == ([], [])


def test_readings_from_a_strange_capture_are_escaped_and_bounded(gfxmon):
    capture = capture_of_frames(gfxmon, [4] * 10)
    change(capture, """
        DELETE FROM gpu_readings;
        INSERT INTO gpu_readings VALUES (1, 5000, 'a' || char(27, 10), 'load_permille'),
            (1, 0, 'a' || char(27, 10), 'system_memory_bytes'), (1, 1, 'b', 'fan_rpm');
        WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 99)
        INSERT INTO gpu_readings SELECT 1, 1, 'c' || i, 'clock_mhz' FROM n;""")
    gpus = gfxmon.json("report", capture)["gpus"]
    assert gpus[:2] == [gpu("a\\x1b\\n", load_percent=100, system_memory_mb=0),
                        gpu("c1", clock_mhz=1)]
    assert len(gpus) == 16
    assert "\x1b" not in gfxmon.cli("report", capture)

    change(capture, "INSERT INTO gpu_readings VALUES (2, -1, 'c1', 'clock_mhz')")
    assert "out of range" in gfxmon.refusal("CAPTURE_UNREADABLE", "report", capture)
