"""Display servers on the guest's screen. Each lasts as long as the rig that it is started in."""
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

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


def start_weston(rig: Rig, *options: str, shell: str = "kiosk", config: str = "",
                 prefix: tuple[str, ...] = ()) -> Program:
    log, ini = rig.directory / "weston.log", rig.directory / "weston.ini"
    log.touch()
    ini.write_text(config)
    rig.start("seatd", env={"SEATD_VTBOUND": "0"}, stderr=subprocess.DEVNULL)
    until(Path("/run/seatd.sock").exists, "seatd")
    server = rig.start(*prefix, "weston", "--backend=drm",
                       f"--renderer={'gl' if has_virgl() else 'pixman'}",
                       f"--shell={shell}", "--idle-time=0", "--socket=wayland", f"--config={ini}",
                       "--continue-without-input", f"--log={log}", *options,
                       stderr=subprocess.DEVNULL)

    def await_weston(condition: Callable[[], Any]) -> Any:
        until(lambda: condition() or server.poll() is not None, "weston")
        assert server.returncode is None, log.read_text()
        return condition()

    socket = Path(rig.env["XDG_RUNTIME_DIR"], "wayland")
    await_weston(socket.exists)
    socket.chmod(0o777)
    rig.env["WAYLAND_DISPLAY"] = str(socket)
    if "--xwayland" in options:
        rig.env["DISPLAY"] = await_weston(
            lambda: re.search(r"listening on display (:\d+)\n", log.read_text()))[1]
    return server
