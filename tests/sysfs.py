"""Machines that are not here: their /sys and /proc/driver, their libraries and their manifests.

The layout follows Linux's Documentation/PCI/sysfs-pci.rst, filesystems/efivarfs.rst and
ABI/testing/sysfs-devices-power. NVIDIA's file follows its open kernel module.
"""
import json
import os
import shutil

from rig import with_mounts

SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
NVIDIA_UUID = "GPU-5f0c1d2e-0000-4000-8000-123456789abc"
LIBRARY_TIME = 1700000000  # 2023-11-14


class Computer:
    """A made-up machine, which starts with no device, firmware, Vulkan driver or OpenCL driver."""

    def __init__(self, rig):
        self.rig = rig
        self.root = rig.directory / "computer"
        self.cards = 0
        self.mounts = ["sys", "proc/driver"]
        for folder in ("sys/bus", "proc/driver", "lib", "vendors"):
            (self.root / folder).mkdir(parents=True)
        self.env = {"LD_LIBRARY_PATH": str(self.root / "lib"),
                    "XDG_CONFIG_DIRS": str(self.root / "none"),
                    "XDG_DATA_DIRS": str(self.root / "share"),
                    "VK_DRIVER_FILES": str(self.root / "share/vulkan/icd.d"),
                    "OCL_ICD_VENDORS": str(self.root / "vendors")}

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())
        return path

    def replace(self, name, content):
        """Replaces a file that lies outside /sys and /proc/driver."""
        self.write(name, content)
        self.mounts.append(name)

    def hide(self, folder):
        (self.root / folder).mkdir(parents=True)
        self.mounts.append(folder)

    def link(self, name, target):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.root / target).mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.path.relpath(self.root / target, path.parent))

    def device(self, path, bus, driver, uevent=""):
        self.write(f"{path}/uevent", (f"DRIVER={driver}\n" if driver else "") + uevent)
        self.link(f"{path}/subsystem", f"sys/bus/{bus}")
        self.link(f"sys/bus/{bus}/devices/{os.path.basename(path)}", path)
        if driver:
            self.link(f"{path}/driver", f"sys/bus/{bus}/drivers/{driver}")
        return path

    def pci(self, address, ids, driver, kind=0x030000, revision=0, power="active"):
        vendor, product = ids.split(":")
        path = self.device(f"sys/devices/pci0000:00/{address}", "pci", driver,
                           f"PCI_CLASS={kind:X}\nPCI_ID={ids.upper()}\nPCI_SLOT_NAME={address}")
        for name, value in {"class": f"{kind:#08x}", "vendor": f"0x{vendor}",
                            "device": f"0x{product}", "revision": f"{revision:#04x}",
                            "power/runtime_status": power}.items():
            self.write(f"{path}/{name}", value)
        return path

    def drm(self, device, render=True):
        """Gives a device a DRM card with a connector, and a render node if asked."""
        card = f"{device}/drm/card{self.cards}"
        nodes = {card: device, f"{card}/card{self.cards}-DP-1": card}
        if render:
            nodes[f"{device}/drm/renderD{128 + self.cards}"] = device
        for node, parent in nodes.items():
            self.write(f"{node}/uevent", "DEVTYPE=drm_minor")
            self.link(f"{node}/device", parent)
            self.link(f"sys/class/drm/{os.path.basename(node)}", node)
        self.cards += 1
        return device

    def amd(self, **options):
        device = self.drm(self.pci("0000:03:00.0", "1002:73bf", "amdgpu", revision=0xc1, **options))
        self.write(f"{device}/vbios_version", "113-D4120100-100")
        self.pci("0000:03:00.1", "1002:ab28", "snd_hda_intel", kind=0x040300)

    def intel(self):
        self.drm(self.pci("0000:00:02.0", "8086:9a49", "i915", revision=1))

    def nvidia(self, ids="10de:2204", module="535.183.01", vbios="94.02.42.00.a9", **options):
        self.drm(self.pci("0000:01:00.0", ids, "nvidia", revision=0xa1, **options))
        self.link("sys/bus/pci/drivers/nvidia/module", "sys/module/nvidia")
        self.write("sys/module/nvidia/version", module)
        self.write("proc/driver/nvidia/gpus/0000:01:00.0/information",
                   "Model: \t\t NVIDIA's own name\nIRQ:   \t\t 150\n"
                   f"GPU UUID: \t {NVIDIA_UUID}\nVideo BIOS: \t {vbios}\nBus Type: \t PCIe")
        self.library("libGLX_nvidia.so.535.183.01")
        (self.root / "lib/libGLX_nvidia.so.0").symlink_to("libGLX_nvidia.so.535.183.01")

    def library(self, name, words=b""):
        """Installs the stand-in driver under this name."""
        path = self.root / "lib" / name
        path.parent.mkdir(exist_ok=True)
        shutil.copy(self.rig.bin / "libvulkan_standin.so", path)
        with open(path, "ab") as file:
            file.write(words)
        os.utime(path, (LIBRARY_TIME, LIBRARY_TIME))
        return path

    def vulkan_driver(self, name, library):
        return self.write(f"share/vulkan/icd.d/{name}.json", json.dumps({
            "file_format_version": "1.0.0",
            "ICD": {"library_path": str(library), "api_version": "1.3.230"}}))

    def about(self, *arguments, **env):
        script = " && ".join(f"mount --bind {self.root}/{name} /{name}" for name in self.mounts)
        return self.rig.cli("about", *arguments, prefix=with_mounts(script),
                            env={**self.env, **env})

    def json(self, **env):
        return json.loads(self.about("--json", **env))

    def driver_was_loaded(self):
        return (self.rig.home() / "standin-loaded").exists()
