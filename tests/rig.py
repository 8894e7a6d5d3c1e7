"""Real daemons, buses, displays and programs, each private to whoever starts it here."""
import csv
import json
import os
import pwd
import re
import select
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from bisect import bisect_right
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GFXMON_BUILD", SOURCE / "build"))
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
NAME = "org.gfxmon.Monitor1"

# Only ever reached by a test that fails.
PATIENCE = 60

# The service has this priority, so that its probes are in before a program draws on a busy machine.
DAEMON_NICE = -10

# The reason codes that the programs have given so far.
CODES_SEEN = set()


def note_codes(text):
    CODES_SEEN.update(re.findall(r'(?:\[|\t|"code":")([A-Z_]+)[]\t"]', text))


def until(condition, what):
    """Waits for the condition to hold, and gives its value. `what` names it in a failure.

    A costly condition is tried less often, which leaves the CPU to the program that is awaited.
    """
    tried = began = time.monotonic()
    while not (value := condition()):
        assert time.monotonic() < began + PATIENCE, f"waited in vain for {what}"
        time.sleep(0.01 + min(time.monotonic() - tried, 0.1))
        tried = time.monotonic()
    return value


def some(values):
    """Gives the values as a list, and fails if there are none, for a loop of assertions."""
    values = list(values)
    assert values, "there is nothing to check"
    return values


def every(conditions):
    """Tests use this in place of all(), which holds for an empty list."""
    return set(map(bool, conditions)) == {True}


def as_user(user):
    if user is None:
        return {}
    account = pwd.getpwnam(user)
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def with_mounts(script):
    """Gives a prefix that runs this script and then a command, in a new mount namespace."""
    return ["unshare", "--mount", "sh", "-c", f'{script} && exec "$@"', "sh"]


def proc_status(pid):
    lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def is_running(thread):
    try:
        return not proc_status(thread)["State"].startswith("T")
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        until(lambda: every(not is_running(thread) for thread in os.listdir(f"/proc/{pid}/task")),
              "the stop")
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def children(pid):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if proc_status(entry.name)["PPid"] == str(pid):
                found.append(int(entry.name))
        except (FileNotFoundError, ProcessLookupError):
            pass
    return found


def innermost(pid):
    while below := children(pid):
        pid, = below
    return pid


def changed_code(pid):
    """The names of the files whose code in this process differs from that on disk."""
    changed = set()
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, permissions, offset, _, inode, *path = line.split()
            if "x" in permissions and inode != "0" and "LLVM" not in path[0]:
                start, end = (int(address, 16) for address in span.split("-"))
                with open(f"/proc/{pid}/map_files/{start:x}-{end:x}", "rb") as file:
                    code = os.pread(file.fileno(), end - start, int(offset, 16))
                if os.pread(memory.fileno(), len(code), start) != code:
                    changed.add(os.path.basename(path[0]).partition(".so")[0])
    return changed


class Program(subprocess.Popen):
    """A process that may print "waiting" and then wait for a line."""

    def __init__(self, command, **options):
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                         **options)
        self.lines = []

    def read_line(self, stream=None):
        stream = stream or self.stdout
        assert select.select([stream], [], [], PATIENCE)[0], f"{self.args} says nothing"
        return stream.readline().decode(errors="replace")

    def reach_wait(self):
        while (line := self.read_line()) != "waiting\n":
            assert line, f"{self.args} has ended"
            self.lines.append(line.strip())
        return self

    def resume(self):
        self.stdin.write(b"\n")
        return self

    def step(self):
        return self.resume().reach_wait()

    def finish(self, status=0):
        output, self.errors = self.communicate(timeout=PATIENCE)
        self.lines += output.decode(errors="replace").splitlines()
        assert self.returncode == status, self.errors
        note_codes((self.errors or b"").decode(errors="replace"))
        return self


class Rig:
    """A directory that other users can reach, an environment, and the processes started in it."""

    def __init__(self, parent=None, programs=("gfxmon", "gfxmond", "gfxmon-*", "workloads/*")):
        self.directory = Path(tempfile.mkdtemp(prefix="gfxmon-"))
        self.directory.chmod(0o755)
        self.processes = []
        self.daemon = None
        self.state = self.directory / "state"
        self.logs = self.directory / "log"
        if parent:
            self.bin, self.env = parent.bin, dict(parent.env)
            return

        # The checkout may lie where only its owner can go.
        self.bin = self.directory / "bin"
        self.bin.mkdir()
        for pattern in programs:
            for program in BUILD.glob(pattern):
                shutil.copy(program, self.bin)
        if (self.bin / "gfxmon-vulkan.so").exists():
            shutil.copytree(BUILD / "vulkan", self.bin / "vulkan")
        self.env = {
            "PATH": f"{self.bin}:/usr/sbin:/usr/bin:/sbin:/bin",
            "LANG": "C.UTF-8",
            "XDG_RUNTIME_DIR": str(self.directory),
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self.directory}/no-bus",
            "LIBGL_ALWAYS_SOFTWARE": "1",
            "MESA_SHADER_CACHE_DISABLE": "true",
            "POCL_CACHE_DIR": str(self.directory / "pocl"),
            "ASAN_OPTIONS": "exitcode=99:verify_asan_link_order=0",
            "UBSAN_OPTIONS": "exitcode=99",
        }

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        try:
            if self.daemon and self.daemon.returncode is None:
                self.stop_daemon()
        finally:
            for process in reversed(self.processes):
                process.terminate()
                try:
                    process.wait(2)
                except subprocess.TimeoutExpired:
                    process.kill()
                    process.wait()
                for pipe in (process.stdin, process.stdout, process.stderr):
                    if pipe:
                        pipe.close()
            for log in self.logs.glob("MonitorLog.txt*"):
                note_codes(log.read_text())
            shutil.rmtree(self.directory)

    def home(self, user=None):
        home = self.directory / f"home-{user or 'root'}"
        if not home.exists():
            home.mkdir(mode=0o700)
            if user:
                shutil.chown(home, user)
        return home

    def start(self, *command, user=None, env=None, **options):
        env = {**self.env, "HOME": str(self.home(user)), **(env or {})}
        command = [word if isinstance(word, bytes) else str(word) for word in command]
        program = Program(command, env=env, cwd=self.home(user), **as_user(user), **options)
        self.processes.append(program)
        return program

    def draw(self, api, steps, **options):
        return self.start(f"draw-{api}", *steps.split(), **options)

    def draw_as(self, name, steps, **options):
        """Draws with GLX, from an executable of this name."""
        program = self.directory / name
        if not program.exists():
            shutil.copy(self.bin / "draw-glx", program)
        return self.start(program, *steps.split(), **options)

    def start_display(self, size="800x600x24"):
        server = self.start("Xvfb", "-displayfd", 1, "-noreset", "-nolisten", "tcp", "-screen", 0,
                            size, stderr=subprocess.DEVNULL)
        self.env["DISPLAY"] = ":" + server.read_line().strip()
        return server

    def start_weston(self, *options):
        server = self.start("weston", "--backend=headless-backend.so", "--socket=wayland",
                            "--idle-time=0", "--no-config", *options, stderr=subprocess.DEVNULL)
        socket = Path(self.env["XDG_RUNTIME_DIR"]) / "wayland"
        until(socket.exists, "weston")
        self.env["WAYLAND_DISPLAY"] = str(socket)
        return server

    def start_bus(self):
        self.bus = self.start("dbus-daemon", "--config-file", SOURCE / "tests/bus.conf", "--nofork",
                              f"--address=unix:path={self.directory}/bus", "--print-address",
                              stderr=subprocess.DEVNULL)
        address = self.bus.read_line().strip()
        assert address, "the bus did not start, and an empty address means the machine's own"
        self.env["DBUS_SYSTEM_BUS_ADDRESS"] = address

    def daemon_command(self, config="", tree=None):
        (self.directory / "gfxmond.conf").write_text(config)
        return ["gfxmond", "--config", self.directory / "gfxmond.conf", "--state-dir", self.state,
                "--log-dir", self.logs, "--only-tree", tree or os.getpid()]

    def start_daemon(self, config="", tree=None, prefix=(), env=None):
        with open(self.directory / "daemon-errors", "a") as errors:
            self.daemon = self.start(*prefix, *self.daemon_command(config, tree), stderr=errors,
                                     env=env)
        os.setpriority(os.PRIO_PROCESS, self.daemon.pid, DAEMON_NICE)
        until(lambda: self.daemon.poll() is not None or self.try_cli("status").returncode == 0,
              "the daemon")
        assert self.daemon.returncode is None, self.daemon_errors()

    def daemon_errors(self):
        return (self.directory / "daemon-errors").read_text()

    def stop_daemon(self):
        self.daemon.terminate()
        assert self.daemon.wait(PATIENCE) == 0, self.daemon_errors()
        assert "Sanitizer" not in self.daemon_errors()
        assert "runtime error" not in self.daemon_errors()

    def recorder(self, name="gfxmon-record"):
        """The pid of the daemon's one recorder, or other helper."""
        def find():
            for pid in children(self.daemon.pid):
                try:
                    if proc_status(pid)["Name"] == name:
                        return pid
                except (FileNotFoundError, ProcessLookupError):
                    pass
        return until(find, name)

    def try_cli(self, *arguments, prefix=(), **options):
        program = self.start(*prefix, "gfxmon", *arguments, stderr=subprocess.PIPE, **options)
        output, errors = program.communicate(timeout=PATIENCE)
        self.processes.remove(program)
        note_codes(errors.decode() + ("" if "explain" in arguments else output.decode()))
        return subprocess.CompletedProcess(program.args, program.returncode, output.decode(),
                                           errors.decode())

    def cli(self, *arguments, **options):
        result = self.try_cli(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refusal(self, code, *arguments, **options):
        """The message of a command that must fail with this reason code."""
        result = self.try_cli(*arguments, **options)
        assert (result.returncode, result.stdout) == (1, ""), result.stderr
        assert f"[{code}]\n  Fix: " in result.stderr
        return result.stderr

    def json(self, command, *arguments, **options):
        return json.loads(self.cli(command, "--json", *arguments, **options))

    def log(self, pid=None, **options):
        text = self.cli("log", "--json", *(["--pid", pid] if pid else []), **options)
        return [json.loads(line) for line in text.splitlines()]

    def codes(self, pid=None, **options):
        return [entry["code"] for entry in self.log(pid, **options)]

    def reports(self, pid, **options):
        return [self.json("report", capture["path"], **options)
                for capture in self.json("list", **options) if capture["pid"] == pid]

    def programs(self, **options):
        return {program["pid"]: program for program in self.json("ps", **options)}

    def await_code(self, pid, code):
        return until(lambda: [entry for entry in self.log(pid) if entry["code"] == code], code)[0]

    def report(self, program, **options):
        """The report of this program's one capture."""
        reports = self.reports(program.pid, **options)
        assert len(reports) == 1, self.cli("log", **options)
        return reports[0]

    def profile(self, *command, **options):
        """The report of a run, and what the program printed."""
        output = self.cli("run", "--env", "GFXMON_SHIM_WAIT_MS=600000", *command, **options)
        return self.json("report", "last"), output.splitlines()

    def profile_rest(self, program):
        """Attaches to a program that waits, lets it run to its end, and gives the report."""
        capture = self.json("attach", program.pid, "--background")
        program.resume().finish()
        return self.json("report", capture["id"])

    def trace(self, report, *options):
        return [json.loads(line)
                for line in self.cli("trace", "--json", report["path"], *options).splitlines()]

    def frames(self, report):
        text = self.cli("export", report["path"], "--format", "frames")
        return list(csv.DictReader(text.splitlines()))

    def folded(self, capture):
        """The number of samples of each stack."""
        stacks = Counter()
        for line in self.cli("export", capture, "--format", "folded").splitlines():
            stack, count = line.rsplit(" ", 1)
            stacks[stack] += int(count)
        return stacks


def counts(report):
    return [(surface["api"], surface["frames"]) for surface in report["surfaces"]]


def launches(report):
    return {kernel["name"]: kernel["calls"] for kernel in report["kernels"]}


def transfers(report):
    return {each["direction"]: (each["calls"], each["bytes"]) for each in report["transfers"]}


def api_calls(report):
    return {each["name"]: each["calls"] for each in report["api_calls"]}


def notes(report):
    return [note["code"] for note in report["notes"]]


def assert_whole(report, *expected):
    assert counts(report) == list(expected)
    assert (report["lost_events"], report["started_late"], report["gaps"]) == (0, False, [])


def assert_whole_or_marked(presents, recorded, gaps, started_late):
    """Each recorded frame is a present of its own, and each other present is marked as missing.

    `presents` has the program's own times, each taken just before its call. So a call is made
    between its time and the next, and the last one within the tests' patience.
    """
    ends = presents[1:] + [presents[-1] + PATIENCE * 10 ** 9]
    seen = Counter(bisect_right(presents, time_ns) - 1 for time_ns in recorded)
    assert -1 not in seen and set(seen.values()) == {1} and max(recorded) < ends[-1], \
        "the capture has frames that were never presented"
    unmarked = [number for number, (start, end) in enumerate(zip(presents, ends))
                if number not in seen and not (started_late and number < min(seen))
                and not any(gap_start < end and start < gap_end for gap_start, gap_end in gaps)]
    assert unmarked == [], "frames are missing outside the gaps"


def vulkan_driver(rig, library):
    """The variables that make this library the only Vulkan driver."""
    manifest = rig.directory / "icd.json"
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": {
        "library_path": str(library), "api_version": "1.1.0"}}))
    return {"VK_ICD_FILENAMES": str(manifest)}


def on_fuse(rig, library):
    """The path of a copy of this library on a FUSE mount."""
    source, mount = rig.directory / "libraries", rig.directory / "fuse"
    source.mkdir()
    mount.mkdir()
    shutil.copy(LIBRARIES / library, source)
    rig.start("bindfs", "-f", source, mount)
    until(mount.is_mount, "the FUSE mount")
    return mount / library


def function_offset(library, name):
    symbols = subprocess.check_output(["nm", "-D", library], text=True)
    return int(re.search(rf"(\w+) T {name}\b", symbols)[1], 16)


def change(capture, script):
    with closing(sqlite3.connect(capture)) as database:
        database.executescript(script)
