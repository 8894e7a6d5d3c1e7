import os
from collections import namedtuple

import pytest

pytest.register_assert_rewrite("guest", "service")

from guest import Guest, until  # noqa: E402
from rig import BUILD  # noqa: E402
from service import WORKLOADS, files, install  # noqa: E402

# test_screen.py runs these tests inside a guest.
collect_ignore = [] if "GFXMON_IN_GUEST" in os.environ else ["screen"]

Machine = namedtuple("Machine", "guest packages files_before")


@pytest.fixture(scope="module", params=["bookworm", "sid"])
def vm(request):
    """Debian 12 with the packages installed, on the Linux kernel of each release in turn."""
    console = BUILD / f"vm-{request.module.__name__}-{request.param}.txt"
    guest, qemu = Guest.boot(BUILD / "vm", request.param, console)
    try:
        version = tuple(int(part) for part in guest.run("uname -r").split(".")[:2])
        assert version == (6, 1) if request.param == "bookworm" else version >= (7, 2)
        yield prepare(guest)
    finally:
        qemu.kill()
        qemu.wait()


def prepare(guest):
    assert guest.run("systemctl is-system-running --wait") == "running\n"
    for name in ("draw-glx", "libplugin.so", "compute-opencl", "compute-vulkan", "deny",
                 "preempted"):
        guest.copy(BUILD / "workloads" / name, WORKLOADS)
    packages = [guest.copy(package, "/tmp") for package in sorted(BUILD.glob("gfxmon*.deb"))]
    assert len(packages) == 2, "`make test-vm` builds them"

    # As node-exporter's package leaves it. A daemon that sees /dev/dri starts gfxmon-gpu.
    guest.run("install -d -o nobody /var/lib/prometheus/node-exporter && mkdir -p /dev/dri")
    guest.run("loginctl enable-linger player auditor")
    guest.run("systemd-run --unit display --uid nobody Xvfb :0 -ac -noreset -screen 0 400x400x24")
    until(lambda: guest.attempt("test -S /tmp/.X11-unix/X0").returncode == 0, "the display")

    before = files(guest)
    install(guest, packages)
    return Machine(guest, packages, before)


@pytest.fixture
def guest(vm):
    yield vm.guest
    print(vm.guest.run("journalctl -u gfxmond -n 40 --no-pager"))
    vm.guest.attempt("pkill -u player -x 'draw-glx|glxgears|vkcube'; systemctl reset-failed; "
                     "systemctl is-active gfxmond || systemctl enable --now gfxmond")
