"""The system report, on this machine and on fixtures of others."""
import json
import os
import re
import shutil
import subprocess

import pytest

from rig import LIBRARIES, stopped
from sysfs import NVIDIA_UUID, SECURE_BOOT, Computer

LAVAPIPE = LIBRARIES / "libvulkan_lvp.so"


@pytest.fixture
def computer(fresh):
    return Computer(fresh)


def pick(entry, keys):
    return tuple(entry[key] for key in keys.split())


def column(entries, keys):
    return [pick(entry, keys) for entry in entries]


def row(text, label):
    return re.search(rf"^  {label}  +(.*)$", text, re.MULTILINE)[1]


def test_this_machine_is_described_without_root_or_a_daemon(fresh):
    about = fresh.json("about", user="nobody")
    assert f"gfxmon {about['version']}\n" == fresh.cli("--version")
    assert pick(about, "install_directory kernel cpus") == \
        (str(fresh.bin), os.uname().release, os.cpu_count())
    assert about["memory_mb"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20

    lavapipe, = (driver for driver in about["vulkan_drivers"] if driver["name"] == "llvmpipe")
    assert pick(lavapipe, "state library") == ("ok", str(LAVAPIPE))
    assert lavapipe["version"] in subprocess.check_output(
        ["vulkaninfo", "--summary"], env=fresh.env, text=True, stderr=subprocess.DEVNULL)
    assert ("VK_LAYER_MESA_device_select", True) in column(about["vulkan_layers"], "name implicit")
    assert ("Portable Computing Language", "ok") in column(about["opencl_platforms"], "name state")


def test_system_and_firmware(computer):
    computer.replace("etc/os-release", 'NAME=Other\nPRETTY_NAME="Other Linux 7"')
    computer.replace("proc/meminfo", "MemTotal:       16777216 kB")
    computer.write("sys/devices/system/cpu/online", "0-15")
    computer.write("sys/class/dmi/id/bios_vendor", "Firmware \x1b[31mInc.   ")
    computer.write("sys/class/dmi/id/bios_version", "F.20")
    computer.write("sys/class/dmi/id/bios_date", "03/14/2023")
    computer.write(SECURE_BOOT, b"\6\0\0\0\1")
    computer.write("sys/kernel/security/lockdown", "none [integrity] confidentiality")

    about = computer.json()
    assert pick(about, "os cpus memory_mb secure_boot lockdown") == \
        ("Other Linux 7", 16, 16384, True, "integrity")
    assert about["bios"] == \
        {"vendor": "Firmware \\x1b[31mInc.", "version": "F.20", "date": "2023-03-14"}
    text = computer.about()
    assert [row(text, label) for label in ("Memory", "BIOS date", "Secure Boot", "Lockdown")] == \
        ["16384 MiB", "2023-03-14", "on", "integrity"]


@pytest.mark.parametrize("file, content, expected", [
    (SECURE_BOOT, b"\6\0\0\0\0", False),
    (SECURE_BOOT, b"\6\0", None),
    ("sys/firmware/efi/fw_platform_size", "64", None),
    ("sys/firmware/acpi/pm_profile", "1", False),
], ids=["off", "cut short", "no efivarfs", "no UEFI"])
def test_secure_boot_is_off_only_where_that_is_known(computer, file, content, expected):
    computer.write(file, content)
    assert computer.json()["secure_boot"] is expected


def test_what_is_unknown_says_so(computer):
    computer.replace("etc/os-release", "")
    computer.replace("proc/meminfo", "")
    about = computer.json()
    assert pick(about, "os memory_mb secure_boot lockdown") == (None,) * 4
    assert about["bios"] == {"vendor": None, "version": None, "date": None}
    for name in ("gpus", "vulkan_drivers", "opencl_platforms"):
        assert about[name] == [] and about["why_empty"][name]

    text = computer.about()
    for label in ("Distribution", "Memory", "BIOS version", "BIOS date", "Secure Boot", "Lockdown"):
        assert row(text, label) == "unknown"
    assert "GPUs\n  none: Linux reports no" in text


def test_amd(computer):
    computer.amd()
    computer.library("dri/radeonsi_dri.so", b"Mesa 3D\0%u.%u Mesa 23.1.4\0")
    computer.vulkan_driver("radeon", computer.library("libvulkan_radeon.so"))

    gpu, = computer.json(STANDIN="1002:73bf")["gpus"]
    assert "Radeon RX 6800" in gpu["name"] and "Advanced Micro Devices" in gpu["vendor"]
    assert pick(gpu, "vendor_id product_id revision address kernel_driver video_bios") == \
        ("1002", "73bf", "c1", "0000:03:00.0", "amdgpu", "113-D4120100-100")
    assert column(gpu["user_drivers"], "api name version date") == [
        ("opengl", "radeonsi", "Mesa 23.1.4", "2023-11-14"),
        ("vulkan", "standin", "1.2.3\\x1b[0m", "2023-11-14")]
    assert gpu["can_watch"] is True

    text = computer.about(STANDIN="1002:73bf")
    assert f"\nGPU 1: {gpu['name']}\n" in text and "drivers print" not in text
    assert row(text, "OpenGL driver") == "radeonsi: version Mesa 23.1.4, date 2023-11-14"
    assert row(text, "Can be watched") == "yes"


def test_intel_with_the_installed_mesa(computer):
    computer.intel()
    computer.vulkan_driver("lvp", LAVAPIPE)

    about = computer.json()
    gpu, = about["gpus"]
    assert "Iris Xe" in gpu["name"]
    assert pick(gpu, "vendor revision kernel_driver video_bios can_watch") == \
        ("Intel Corporation", "01", "i915", None, True)
    opengl, = gpu["user_drivers"]
    assert opengl["version"].split() == about["vulkan_drivers"][0]["version"].split()[:2]
    assert row(computer.about(), "Video BIOS") == "unknown"


def test_nvidia(computer):
    computer.nvidia()
    computer.vulkan_driver("nvidia", "libGLX_nvidia.so.0")

    about = computer.json(STANDIN="10de:2204")
    gpu, = about["gpus"]
    assert "GeForce RTX 3090" in gpu["name"]
    assert pick(gpu, "vendor kernel_driver kernel_driver_version video_bios can_watch") == \
        ("NVIDIA Corporation", "nvidia", "535.183.01", "94.02.42.00.a9", True)
    assert column(gpu["user_drivers"], "api name") == [("opengl", "NVIDIA"), ("vulkan", "standin")]
    assert pick(gpu["user_drivers"][0], "version date") == ("535.183.01", "2023-11-14")
    assert NVIDIA_UUID not in json.dumps(about)


def test_nvidia_names_a_gpu_that_the_database_lacks(computer):
    computer.nvidia(ids="10de:fffe", vbios="??.??.??.??.??")
    assert column(computer.json()["gpus"], "name video_bios") == [("NVIDIA's own name", None)]


def test_nvidia_updated_without_a_reboot_cannot_be_watched(computer):
    computer.nvidia(module="525.147.05")
    gpu, = computer.json()["gpus"]
    assert gpu["can_watch"] is False and "reboot" in gpu["watch_note"]


def test_a_hybrid_laptops_sleeping_gpu_is_not_woken(computer):
    computer.intel()
    computer.nvidia(ids="10de:25a0", kind=0x030200, power="suspended")
    computer.vulkan_driver("lvp", LAVAPIPE)
    computer.vulkan_driver("nvidia", "libGLX_nvidia.so.0")
    computer.vulkan_driver("strange", computer.library("libstrange.so"))
    computer.write("vendors/nvidia.icd", computer.library("libnvidia-opencl.so.1"))

    about = computer.json()
    assert not computer.driver_was_loaded()
    assert column(about["gpus"], "kernel_driver asleep video_bios can_watch") == \
        [("i915", False, None, True), ("nvidia", True, None, True)]
    assert "RTX 3050" in about["gpus"][1]["name"]
    assert column(about["gpus"][1]["user_drivers"], "api version") == \
        [("opengl", "535.183.01"), ("vulkan", "535.183.01")]
    assert [entry["state"] for entry in about["vulkan_drivers"] + about["opencl_platforms"]] == \
        ["ok", "not-asked", "not-asked", "not-asked"]
    assert row(computer.about(), "Power").startswith("asleep")


def test_a_sleeping_gpu_does_not_silence_another_vendors_driver(computer):
    computer.nvidia(power="suspended")
    computer.vulkan_driver("radeon", computer.library("libvulkan_radeon.so"))
    assert computer.json()["vulkan_drivers"][0]["state"] == "ok"
    assert computer.driver_was_loaded()


@pytest.mark.parametrize("driver, render, can_watch, note", [
    (None, None, False, "no kernel driver"),
    ("vfio-pci", None, False, "virtual machines"),
    ("amdgpu", True, False, "no OpenGL or Vulkan driver"),
    ("ast", False, False, "only drives displays"),
    ("novel", True, None, "does not know"),
])
def test_a_gpu_that_may_not_be_watched_says_why(computer, driver, render, can_watch, note):
    device = computer.pci("0000:05:00.0", "fff0:0001", driver)
    if render is not None:
        computer.drm(device, render)
    computer.hide("usr/lib/x86_64-linux-gnu/dri")

    gpu, = computer.json()["gpus"]
    assert pick(gpu, "name vendor kernel_driver can_watch") == (None, None, driver, can_watch)
    assert note in gpu["watch_note"]
    assert "\nGPU 1: unknown\n" in computer.about()


def test_each_gpu_is_listed_once_and_software_is_not(computer):
    virtio = computer.pci("0000:00:01.0", "1af4:1050", "virtio-pci")
    computer.drm(computer.device(f"{virtio}/virtio0", "virtio", "virtio_gpu"))
    computer.drm(computer.device("sys/devices/platform/vkms", "platform", None))
    computer.drm(computer.device("sys/devices/faux/vgem", "faux", "faux_driver"))
    computer.drm(computer.device("sys/devices/pci0000:00/usb1/1-1:1.0", "usb", "udl"), False)
    assert column(computer.json()["gpus"], "bus kernel_driver vendor_id render_node") == \
        [("pci", "virtio-pci", "1af4", True), ("usb", "udl", None, False)]


def test_ids_are_given_without_a_hardware_database(computer):
    computer.amd()
    computer.replace("usr/lib/udev/hwdb.bin", "")
    if os.path.exists("/etc/udev/hwdb.bin"):
        computer.replace("etc/udev/hwdb.bin", "")
    assert column(computer.json()["gpus"], "name vendor product_id") == [(None, None, "73bf")]


@pytest.mark.parametrize("role, problem", [("crash", "crashed"), ("hang", "did not answer")])
def test_a_broken_vulkan_driver_hides_no_other(computer, role, problem):
    computer.vulkan_driver("broken", computer.library("libbroken.so"))
    computer.vulkan_driver("lvp", LAVAPIPE)
    broken, lavapipe = computer.json(STANDIN=role)["vulkan_drivers"]
    assert pick(broken, "name state") == ("libbroken.so", "failed") and problem in broken["problem"]
    assert pick(lavapipe, "name state") == ("llvmpipe", "ok")


def test_a_broken_opencl_driver_hides_no_other(computer):
    computer.write("vendors/broken.icd", computer.library("libbroken.so"))
    computer.write("vendors/gone.icd", "libgone.so")
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", computer.root / "vendors")
    assert column(computer.json(STANDIN="crash")["opencl_platforms"], "name problem") == [
        ("libbroken.so", "it crashed when queried"),
        ("libgone.so", "the OpenCL loader gets no platform from it"),
        ("Portable Computing Language", None)]


def test_vulkan_manifests_of_every_kind_are_listed(computer):
    computer.write("share/vulkan/icd.d/a.json", "{ broken")
    computer.vulkan_driver("b", "/no/such/library.so")
    computer.vulkan_driver("c", computer.write("lib/lib32.so", b"\x7fELF\1" + bytes(64)))
    computer.library("librelative.so")
    manifest = computer.vulkan_driver("d", "../../../lib/librelative.so")
    manifest.with_name("e.json").symlink_to(manifest)
    os.mkfifo(manifest.with_name("f.json"))
    assert column(computer.json()["vulkan_drivers"], "name state problem") == [
        (None, "failed", "its manifest cannot be read"),
        ("library.so", "failed", "its library is missing or damaged"),
        ("lib32.so", "32-bit", "for 32-bit programs"),
        ("standin", "ok", None)]


def test_layers_are_read_and_not_loaded(computer):
    layer = {"name": "VK_LAYER_one", "type": "GLOBAL", "api_version": "1.3.0",
             "library_path": str(computer.library("liblayer.so")), "implementation_version": "7",
             "description": "two\nlines", "disable_environment": {"NO_LAYER": "1"}}
    for name, content in {"implicit_layer.d/one": {"layer": layer},
                          "explicit_layer.d/more": {"layers": [{"name": "a"}, {"name": "b"}]}
                          }.items():
        computer.write(f"share/vulkan/{name}.json",
                       json.dumps({"file_format_version": "1.0.1", **content}))
    computer.vulkan_driver("lvp", LAVAPIPE)

    layers = [layer for layer in computer.json()["vulkan_layers"]
              if not layer["manifest"].startswith("/etc/")]
    assert column(layers, "name version description implicit") == [
        ("VK_LAYER_one", "7", "two\\nlines", True), ("a", None, None, False),
        ("b", None, None, False)]
    assert not computer.driver_was_loaded()


def rights(rig, **options):
    return pick(rig.json("about", **options), "can_attach attach_via")


def test_rights_with_a_daemon(rig):
    assert rights(rig) == ("any", "daemon")
    assert rights(rig, user="nobody") == ("own", "daemon")
    assert f"limited to process {os.getpid()} " in row(rig.cli("about"), "You may attach to")


def test_rights_are_unknown_while_the_daemon_does_not_answer(rig):
    with stopped(rig.daemon.pid):
        assert rights(rig) == (None, None)


def test_rights_without_a_daemon(fresh):
    assert rights(fresh) == ("any", "private-daemon")
    assert rights(fresh, user="nobody") == ("own", "sudo")
    assert rights(fresh, user="nobody", env={"PATH": str(fresh.bin)}) == ("none", None)
    assert rights(fresh, prefix=["setpriv", "--bounding-set=-sys_admin"]) == ("none", None)


def test_full_lockdown_leaves_nothing_to_attach_to(computer):
    computer.write("sys/kernel/security/lockdown", "none integrity [confidentiality]")
    assert row(computer.about(), "You may attach to") == \
        "nothing: kernel lockdown forbids probes"
