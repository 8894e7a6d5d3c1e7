"""When each frame was displayed on X11. Xvfb's Present extension has a clock of 60 Hz, and the
workload draw-present logs what the server tells it of each frame."""
import os
import pwd
import shutil
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from presenting import DROPPED, logged_fates, pair_with_truth, recorded_fates, why_no_fates
from rig import (Rig, changed_code, children, counts, every, proc_status, some, stopped, until,
                 with_mounts)

ROUND = 15
ROUNDS = f"wait frames={ROUND} settle repeat"


@pytest.fixture(scope="module")
def display(machine):
    """A display on which no other file's test covers the windows."""
    with Rig(machine) as rig:
        rig.start_display()
        yield rig.env["DISPLAY"]


@pytest.fixture
def rig(manual, display):
    manual.env["DISPLAY"] = display
    manual.env.pop("HEAD_START_MS", None)
    return manual


class Profile:
    """A program that draws a round of frames at each step, and the capture of it."""

    def __init__(self, rig, steps, prefix=(), **options):
        self.rig, self.user = rig, options.get("user")
        self.program = rig.start(*prefix, "draw-present", *steps.split(), **options).reach_wait()
        capture = rig.json("attach", self.program.pid, "--background", user=self.user)
        self.id, self.path = capture["id"], capture["path"]

    def draw_until(self, condition, what):
        def step():
            self.program.step()
            self.rig.cli("list", user=self.user)  # This has the recorder commit.
            return condition()
        until(step, what)

    def warm_up(self, windows=1):
        """Draws until the helper listens to all windows."""
        self.draw_until(lambda: windows == sum(
            any(fate for _, fate in frames) for frames in recorded_fates(self.path)), "a time")
        return self

    def draw_last_round(self):
        def is_reported():
            self.rig.cli("list")
            return every(frames[-1][1] for frames in recorded_fates(self.path))
        self.program.step()
        until(is_reported, "the last frame's fate")

    def await_cause(self, words):
        self.draw_until(lambda: words in why_no_fates(self.path), words)

    def finish(self):
        """Gives the recorded and the true fates of each window, after checking that none differ."""
        self.program.finish()
        self.report = self.rig.json("report", self.id, user=self.user)
        windows = [pair_with_truth(*window) for window in zip(
            recorded_fates(self.path), logged_fates(self.program.lines), strict=True)]
        assert [pair for pairs in windows for pair in pairs if pair[0] not in (None, pair[1])] == []
        return windows


def last_round(pairs):
    return some(fate for fate, _ in pairs[-ROUND:])


@pytest.mark.parametrize("steps, windows", [
    (f"open {ROUNDS}", 1),
    (f"open open wait in-turn={ROUND} settle repeat", 2),
    (f"vulkan open frames=6 {ROUNDS}", 1),
    (f"vulkan open wait resize=64x48 frames={ROUND} settle repeat", 1),
    (f"vulkan open open wait use=0 resize=64x48 use=1 resize=64x48 together={ROUND} settle repeat",
     2),
], ids=["glx", "two-windows", "vulkan-queue", "new-swapchains", "one-call-for-two"])
def test_each_frame_has_the_time_that_the_program_was_told(rig, steps, windows):
    profile = Profile(rig, steps).warm_up(windows)
    profile.draw_last_round()
    for pairs in some(profile.finish()):
        assert None not in last_round(pairs), why_no_fates(profile.path)


@pytest.mark.parametrize("api", ["", "vulkan"])
def test_a_frame_that_a_later_one_replaces_is_dropped(rig, api):
    profile = Profile(rig, f"{api} mailbox open pace=2000 {ROUNDS}").warm_up()
    profile.draw_until(lambda: DROPPED in dict(recorded_fates(profile.path)[0]).values(), "a drop")
    profile.draw_last_round()
    pairs, = profile.finish()
    assert every(last_round(pairs)) and pairs[-1][0] != DROPPED


@pytest.mark.alone
def test_run_knows_the_fate_of_nearly_every_frame(rig):
    report, lines = rig.profile("draw-present", *"load nap=300 open frames=200 settle".split())
    pairs = pair_with_truth(*recorded_fates(report["path"]), *logged_fates(lines))
    assert len(pairs) == 200
    assert sum(fate == truth for fate, truth in pairs) >= 198
    assert report["surfaces"][0]["displayed"]["dropped"] == 0


def test_queues_that_cannot_be_told_apart_give_no_wrong_time(rig):
    """Both swapchains are older than the profile, so their windows are unknown."""
    profile = Profile(rig, f"vulkan open open wait together={ROUND} settle repeat")
    profile.await_cause("unclear which")
    assert len(profile.finish()) == 2


@pytest.mark.parametrize("step, words", [("redirect", "compositing manager"),
                                         ("cover", "wholly covered")])
def test_a_window_has_times_only_while_it_is_on_the_screen(rig, step, words):
    profile = Profile(rig, f"open {ROUNDS}").warm_up()
    other = rig.draw("present", f"load {step} wait").reach_wait()
    profile.await_cause(words)
    hidden = len(profile.program.lines)
    other.finish()
    profile.draw_until(lambda: recorded_fates(profile.path)[0][-1][1], "its return")
    pairs, = profile.finish()
    assert last_round(pairs[:hidden]) == [None] * ROUND


def sockets(pid):
    return sum("socket:" in os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir())


def test_without_vsync_there_is_no_time_and_no_connection(rig):
    profile = Profile(rig, f"tearing open {ROUNDS}")
    profile.await_cause("without strict vsync")
    assert sockets(rig.recorder("gfxmon-x11")) == 1
    assert last_round(*profile.finish()) == [None] * ROUND


def test_a_software_driver_has_no_times(rig):
    report, _ = rig.profile("draw-glx", "open", "frames=5")
    assert "software drivers" in why_no_fates(report["path"])


def test_auto_detect_adds_neither_a_probe_nor_an_x_client(idle):
    idle.start_daemon()
    program = idle.draw("glx", "open frames=1 wait").reach_wait()
    idle.recorder()
    assert "libxcb-present" in Path(f"/proc/{program.pid}/maps").read_text()
    assert {"libGLX", "libxcb-present"} & changed_code(program.pid) == {"libGLX"}
    assert "gfxmon-x11" not in [proc_status(pid)["Name"] for pid in children(idle.daemon.pid)]


def cookie_entry(secret, host=b""):
    """Without a host, the entry is for every one."""
    fields = [host, b"", b"MIT-MAGIC-COOKIE-1", secret]
    family = b"\1\0" if host else b"\xff\xff"
    return family + b"".join(struct.pack(">H", len(f)) + f for f in fields)


def start_guarded_display(rig, user):
    """Starts a server that wants a cookie, and gives the file with it, which is the user's."""
    cookie = rig.directory / "cookie"
    cookie.write_bytes(cookie_entry(os.urandom(16)))
    cookie.chmod(0o600)
    shutil.chown(cookie, user)
    server = rig.start("Xvfb", "-displayfd", 1, "-noreset", "-nolisten", "tcp", "-auth", cookie,
                       stderr=subprocess.DEVNULL)
    rig.env["DISPLAY"] = ":" + server.read_line().strip()
    return cookie


def test_the_helper_is_the_programs_user_and_has_its_cookie(rig):
    cookie = start_guarded_display(rig, "nobody")
    profile = Profile(rig, f"open {ROUNDS}", user="nobody", env={"XAUTHORITY": str(cookie)})
    profile.warm_up()
    status = proc_status(rig.recorder("gfxmon-x11"))
    assert set(status["Uid"].split()) == {str(pwd.getpwnam("nobody").pw_uid)}
    assert int(status["CapPrm"], 16) == 0
    assert int(status["Seccomp_filters"]) == int(proc_status(rig.recorder())["Seccomp_filters"]) + 1


def test_the_cookie_is_found_under_a_host_name_that_the_daemon_does_not_know(rig):
    cookie = start_guarded_display(rig, "nobody")
    secret = cookie.read_bytes()[-16:]
    copy = Path(shutil.copy(cookie, rig.directory / "copy"))
    shutil.chown(copy, "nobody")
    profile = Profile(rig, f"open {ROUNDS}", user="nobody", env={"XAUTHORITY": str(copy)})
    copy.write_bytes(cookie_entry(secret, b"renamed") + cookie_entry(bytes(16), b"other")
                     + cookie_entry(bytes(16), socket.gethostname().encode()))
    profile.warm_up()


def test_links_lead_the_helper_to_the_cookie(rig):
    start_guarded_display(rig, "nobody")
    (rig.directory / "real").mkdir()
    (rig.directory / "real/.Xauthority").symlink_to("../cookie")
    (rig.directory / "linked").symlink_to(f"/..{rig.directory}/real")
    rig.env.pop("XAUTHORITY", None)
    Profile(rig, f"open {ROUNDS}", user="nobody",
            env={"HOME": str(rig.directory / "linked")}).warm_up()


@pytest.mark.parametrize("target, is_found", [
    ("{}/cookie", True), ("{}/hidden/cookie", False), ("link", False),
], ids=["inside", "outside", "loop"])
def test_a_link_gives_only_a_cookie_that_a_contained_program_can_read(rig, target, is_found):
    cookie = start_guarded_display(rig, "nobody")
    hidden, link = rig.directory / "hidden", rig.directory / "link"
    hidden.mkdir()
    (hidden / "cookie").hardlink_to(cookie)
    link.symlink_to(cookie)
    contain = [*with_mounts(f"mount -t tmpfs tmp {hidden}"), "setpriv", "--reuid=nobody",
               "--regid=nogroup", "--clear-groups"]
    profile = Profile(rig, f"open {ROUNDS}", prefix=contain, env={"XAUTHORITY": str(link)})
    link.unlink()
    link.symlink_to(target.format(rig.directory))
    if is_found:
        profile.warm_up()
    else:
        profile.await_cause("refused")


def test_a_server_that_refuses_the_helper_is_named_as_the_cause(rig):
    cookie = start_guarded_display(rig, "root")
    profile = Profile(rig, f"open {ROUNDS}", env={"XAUTHORITY": str(cookie)})
    cookie.unlink()
    profile.await_cause("refused")


def test_another_server_at_the_programs_path_is_left_alone(rig):
    rig.start_display()
    profile = Profile(rig, f"open {ROUNDS}")
    path = Path("/tmp/.X11-unix/X" + rig.env["DISPLAY"][1:])
    path.unlink()
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(path))
        other.listen()
        profile.await_cause("no socket")
        with other.accept()[0] as connection:
            assert connection.recv(1) == b""


def test_a_hung_server_holds_up_neither_the_capture_nor_the_helpers_end(rig):
    rig.start_display()
    server = rig.processes[-1]
    profile = Profile(rig, f"open {ROUNDS}").warm_up()
    helper = rig.recorder("gfxmon-x11")
    with stopped(helper):
        profile.program.step()
        os.kill(server.pid, signal.SIGSTOP)
    try:
        capture = rig.json("detach", profile.program.pid)
        until(lambda: helper not in children(rig.daemon.pid), "the helper's end")
    finally:
        os.kill(server.pid, signal.SIGCONT)
    assert capture["frames"] == len(profile.program.lines)


def test_a_dead_helper_costs_no_frame(rig):
    profile = Profile(rig, f"open {ROUNDS}")
    os.kill(rig.recorder("gfxmon-x11"), signal.SIGKILL)
    profile.await_cause("has died")
    profile.finish()
    assert counts(profile.report) == [("glx", len(profile.program.lines))]


def test_the_report_says_so_if_the_helper_cannot_be_started(idle, display):
    idle.start_daemon(prefix=with_mounts(f"mount --bind /dev/null {idle.bin}/gfxmon-x11"))
    profile = Profile(idle, f"open {ROUNDS}", env={"DISPLAY": display})
    profile.await_cause("could not be started")
    profile.finish()
    assert "gfxmon-x11 could not be started" in " ".join(idle.cli("report", profile.id).split())
