"""Runs the programs of the hardware test, each within a deadline, and leaves nothing behind.

A Session owns a temporary folder, a private bus and perhaps a virtual display. Every other process
belongs to one step, which is a row of the table or the search for an API's devices, and ends with
that step. The session adopts orphans, so it also finds the processes that left their parent.
"""
from __future__ import annotations

import ctypes
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, NamedTuple, Sequence

BUILD = Path(os.environ.get("GFXMON_BUILD", "build")).resolve()
SPARE_LIBRARIES = Path(__file__).resolve().parent / "lib/spare"

PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
LIBC = ctypes.CDLL(None)

# A process that is stuck in a driver cannot be killed, so the wait for its end has a limit.
KILL_SECONDS = 2

NEEDS_ROOT = "Run it as root, or as a user who may use sudo."

BUS_CONFIG = """<busconfig>
  <listen>unix:path={socket}</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow user="0"/>
    <allow user="{uid}"/>
    <allow own="*"/>
    <allow send_destination="*"/>
    <allow receive_sender="*"/>
  </policy>
</busconfig>
"""


class Failed(Exception):
    """A check saw something other than what it expected."""

    def __init__(self, expected: str, seen: str) -> None:
        super().__init__(f"expected {expected}; saw {seen}")


class Hung(Failed):
    """A step has used up its time, so nothing more can be tried in it."""


class Skipped(Exception):
    """This machine cannot run a check. The remedy says what would let it run."""

    def __init__(self, why: str, remedy: str) -> None:
        super().__init__(why)
        self.remedy = remedy


class User(NamedTuple):
    uid: int
    gid: int
    groups: list[int]


def program(name: str) -> Path:
    """Finds one of the built programs. In the archive they all lie in one folder."""
    for folder in ("hardware", ".", "workloads"):
        if (BUILD / folder / name).is_file():
            return BUILD / folder / name
    raise Failed(f"the program {name}", "that it is not built")


def children() -> set[int]:
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.add(int(stat.parent.name))
    return found


def end_children(spared: set[int]) -> None:
    """Kills this process's children, and then their children as it adopts them."""
    deadline = time.monotonic() + KILL_SECONDS
    while (left := children() - spared) and time.monotonic() < deadline:
        for pid in left:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, os.WNOHANG)
        time.sleep(0.005)


class Process:
    """A child whose output goes to files, so that neither side can block the other."""

    def __init__(self, session: Session, command: Sequence[object], env: Mapping[str, str],
                 user: User | None) -> None:
        self.session = session
        self.name = Path(str(command[0])).name
        self.files = [tempfile.TemporaryFile(dir=session.folder) for _ in range(2)]
        self.child = subprocess.Popen(
            [str(word) for word in command], env=env, cwd=session.scratch, bufsize=0,
            stdin=subprocess.PIPE, stdout=self.files[0], stderr=self.files[1],
            user=user and user.uid, group=user and user.gid, extra_groups=user and user.groups,
            start_new_session=True,
            preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL)))
        self.pid = self.child.pid

    def _lines(self, index: int) -> list[str]:
        text = os.pread(self.files[index].fileno(), 1 << 24, 0).decode(errors="replace")
        return [line for line in text.splitlines() if line.strip()]

    def output(self) -> list[str]:
        return self._lines(0)

    def last_words(self) -> str:
        """`gfxmon run` prints its report after a workload's error, which begins with its name."""
        lines = [line.strip() for line in self._lines(1)]
        errors = [line for line in lines if re.match(r"(draw|compute)-\w+: ", line)]
        return " ".join(errors if errors and self.name == "gfxmon" else lines[-3:])

    def has_ended(self) -> bool:
        return self.child.poll() is not None

    def failure(self, expected: str) -> Failed:
        """The failure to raise for a process that has ended in the wrong way."""
        status = self.child.returncode
        how = f"exit with {status}" if status >= 0 else f"die ({signal.strsignal(-status)})"
        return Failed(f"{self.name} to {expected}", f"it {how}: {self.last_words()}".rstrip(": "))

    def wait(self) -> int:
        self.session.until(self.has_ended, f"{self.name} to end")
        return self.child.returncode

    def finish(self) -> list[str]:
        """Gives the output of a process that has to succeed."""
        if self.wait() != 0:
            raise self.failure("succeed")
        return self.output()

    def until(self, condition: Callable[[], object], what: str) -> None:
        """Waits for a condition, during which this process has to stay alive."""
        self.session.until(lambda: self.has_ended() or condition(), f"{self.name} to {what}")
        if self.has_ended():
            raise self.failure(what)

    def reach_wait(self) -> Process:
        """Waits until a workload has come to its step `wait`."""
        self.until(lambda: "waiting" in self.output(), "open its device")
        return self

    def resume(self) -> Process:
        assert self.child.stdin
        with suppress(BrokenPipeError):
            self.child.stdin.write(b"\n")
        return self


class Session:
    """Workloads and gfxmon run as `user` if there is one, and the daemon as this process does."""

    def __init__(self, env: Mapping[str, str], user: User | None, seconds: float,
                 step_seconds: float) -> None:
        LIBC.prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
        self.user, self.step_seconds = user, step_seconds
        self.end = self.deadline = time.monotonic() + seconds
        self.inherited = children()
        self.services: set[int] = set()
        self.bus: Process | None = None
        self.probe_obstacle: Skipped | None = None

        self.folder = Path(tempfile.mkdtemp(prefix="gfxmon-hardware-"))
        self.folder.chmod(0o711)
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir(mode=0o700)
        if user:
            os.chown(self.scratch, user.uid, user.gid)

        # Drivers keep caches in the home folder unless they are told otherwise.
        self.bus_env = {"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self.folder}/bus"}
        self.env = {**env, **self.bus_env, **dict.fromkeys(
            ("TMPDIR", "XDG_CACHE_HOME", "XDG_STATE_HOME", "CUDA_CACHE_PATH", "POCL_CACHE_DIR",
             "MESA_SHADER_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH"), str(self.scratch))}
        self.env.setdefault("XDG_RUNTIME_DIR", str(self.scratch))

    def close(self) -> None:
        end_children(self.inherited)
        shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def step(self) -> Iterator[None]:
        """A step begins only if all of its time is left, so that running out means a hang."""
        self.deadline = time.monotonic() + self.step_seconds
        if self.deadline > self.end:
            raise Skipped("the time for the whole test ran out",
                          "Run these rows by themselves, with --only.")
        try:
            yield
        finally:
            end_children(self.inherited | self.services)

    def until(self, condition: Callable[[], object], what: str) -> None:
        while not condition():
            if time.monotonic() > self.deadline:
                raise Hung(what, f"a hang, and ended it after {self.step_seconds:g} s")
            time.sleep(0.01)

    def start(self, name: str, *arguments: object, env: Mapping[str, str] | None = None,
              privileged: bool = False) -> Process:
        """A privileged program gets none of the user's variables."""
        command = [program(name), *arguments]
        if privileged:
            return Process(self, command, self.bus_env, None)
        return Process(self, command, {**self.env, **(env or {})}, self.user)

    def gfxmon(self, command: str, *arguments: object) -> Any:
        return json.loads("".join(self.start("gfxmon", command, "--json", *arguments).finish()))

    def _start_service(self, command: Sequence[object], env: Mapping[str, str],
                       user: User | None) -> Process:
        """Starts a server that prints a line when it is ready, and that lasts for the session."""
        service = Process(self, command, env, user)
        service.until(service.output, "start")
        self.services.add(service.pid)
        return service

    def start_virtual_display(self) -> None:
        """With an abstract socket alone, Xvfb makes no file in /tmp."""
        server = self._start_service(
            ["Xvfb", "-displayfd", 1, "-noreset", "-nolisten", "tcp", "-nolisten", "unix",
             "-screen", 0, "320x240x24"], self.env, self.user)
        self.env["DISPLAY"] = ":" + server.output()[0]

    def borrow_libraries(self) -> list[str]:
        """Lends the workloads those of the archive's libraries that this machine lacks."""
        names = sorted(library.name for library in SPARE_LIBRARIES.glob("*"))
        missing = self.start("list-devices", "missing", *names).finish() if names else []
        if missing:
            links = self.folder / "lib"
            links.mkdir()
            links.chmod(0o755)
            for name in missing:
                (links / name).symlink_to(SPARE_LIBRARIES / name)
            path = [self.env.get("LD_LIBRARY_PATH"), str(links)]
            self.env["LD_LIBRARY_PATH"] = ":".join(filter(None, path))
        return missing

    def _start_bus(self) -> Process:
        if not shutil.which("dbus-daemon"):
            raise Skipped("no dbus-daemon for the private bus", "Install dbus-daemon.")
        config = self.folder / "bus.conf"
        config.write_text(BUS_CONFIG.format(socket=self.folder / "bus",
                                            uid=self.user.uid if self.user else 0))
        return self._start_service(
            ["dbus-daemon", "--config-file", config, "--nofork", "--print-address"], os.environ,
            None)

    def start_gfxmond(self, auto_detect: bool, *options: str) -> Process:
        config = self.folder / "gfxmond.conf"
        config.write_text(f"[Detect]\nAuto={'yes' if auto_detect else 'no'}\n")
        return self.start("gfxmond", "--config", config, "--state-dir", self.folder / "state",
                          "--log-dir", self.folder / "log", "--only-tree", os.getpid(), *options,
                          privileged=True)

    @contextmanager
    def daemon(self, auto_detect: bool = False) -> Iterator[None]:
        """Each row has a daemon of its own, so that one that crashes or hangs costs only a row."""
        if self.probe_obstacle:
            raise self.probe_obstacle
        self.bus = self.bus or self._start_bus()
        daemon = self.start_gfxmond(auto_detect)
        daemon.until(lambda: self.start("gfxmon", "status").wait() == 0, "start")
        try:
            yield
        finally:
            if daemon.has_ended():
                raise daemon.failure("keep running")
        daemon.child.terminate()
        daemon.finish()
