"""Display servers on the guest's screen. Each lasts as long as the rig that it is started in."""
import subprocess
from pathlib import Path

from rig import Program, Rig, until


def has_virgl() -> bool:
    return any(Path("/sys/bus/virtio/drivers/virtio_gpu").glob("virtio*"))


def start_xorg(rig: Rig, *options: str) -> Program:
    server = rig.start("Xorg", "-displayfd", 1, "-noreset", "-nolisten", "tcp", "-logfile",
                       rig.directory / "xorg.log", *options, stderr=subprocess.DEVNULL)
    number = server.read_line().strip()
    assert number, (rig.directory / "xorg.log").read_text()
    rig.env["DISPLAY"] = f":{number}"
    return server


def start_weston(rig: Rig, *options: str, shell: str = "kiosk") -> Program:
    rig.start("seatd", env={"SEATD_VTBOUND": "0"}, stderr=subprocess.DEVNULL)
    until(Path("/run/seatd.sock").exists, "seatd")
    server = rig.start("weston", "--backend=drm", f"--renderer={'gl' if has_virgl() else 'pixman'}",
                       f"--shell={shell}", "--idle-time=0", "--socket=wayland", "--no-config",
                       "--continue-without-input", f"--log={rig.directory}/weston.log", *options,
                       stderr=subprocess.DEVNULL)
    socket = Path(rig.env["XDG_RUNTIME_DIR"], "wayland")
    until(lambda: socket.exists() or server.poll() is not None, "weston")
    assert server.returncode is None, (rig.directory / "weston.log").read_text()
    socket.chmod(0o777)
    rig.env["WAYLAND_DISPLAY"] = str(socket)
    return server
