"""Tries gfxmon on this machine's GPUs and drivers, and prints a table to paste into a bug report.

It runs whatever the machine permits, in under five minutes, and says why it skips the rest. The
exit status is 1 if a row failed, 2 if the test could not run or was interrupted, and else 0.
"""
from __future__ import annotations

import argparse
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator, Mapping

from checks import APIS, BASELINE, Check, Finder
from devices import Device
from session import BUILD, NEEDS_ROOT, Failed, Session, Skipped, User, program
from table import Redactor, Row, render

HERE = Path(__file__).resolve().parent

# The rest of the five minutes is for ending processes that do not want to end.
TOTAL_SECONDS = 280
ROW_SECONDS = 30

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# sudo drops these variables, and the workloads need them to find the display and the drivers.
KEPT_VARIABLES = re.compile(
    r"HOME|USER|DISPLAY|XAUTHORITY|WAYLAND_DISPLAY|LD_LIBRARY_PATH|DRI_PRIME|"
    r"(XDG|VK|__EGL|__GLX?|__NV|EGL|LIBGL|MESA|GALLIUM|OCL|OPENCL|RUSTICL|CUDA)_\w+")


def variable(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def account(text: str) -> User:
    uid, gid, *groups = map(int, text.split(":"))
    return User(uid, gid, groups)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    add = parser.add_argument
    add("--only", type=pattern, default="", metavar="REGEX",
        help="run only the rows whose 'API: check' matches, such as 'CUDA|NVML' or 'GLX.*stalls'")
    add("--env", type=variable, action="append", default=[], metavar="NAME=VALUE",
        help="set a variable for the programs that load a driver")
    add("--no-sudo", action="store_true", help="do not ask for root, and skip what needs it")
    add("--seconds", type=float, default=TOTAL_SECONDS, metavar="S",
        help="the time for all rows together (%(default)s)")
    add("--row-seconds", type=float, default=ROW_SECONDS, metavar="S",
        help="the time after which a row counts as hung (%(default)s)")
    add("--user", type=account, metavar="UID:GID[:GID...]",
        help="as root, run all but the daemon as this user; sudo's caller is passed on so")
    return parser.parse_args()


def become_root() -> None:
    """Starts the test again through sudo. It returns if sudo is missing or refuses."""
    prompt = "gfxmon needs root for its probes (--no-sudo does without). Password for %p: "
    sudo = ["sudo", "-p", prompt] if sys.stdin.isatty() else ["sudo", "-n"]
    if not shutil.which("sudo") or subprocess.run([*sudo, "true"]).returncode != 0:
        return
    user = ":".join(map(str, (os.getuid(), os.getgid(), *os.getgroups())))
    kept = [f"--env={name}={value}" for name, value in os.environ.items()
            if KEPT_VARIABLES.fullmatch(name)]
    os.execvp("sudo", [*sudo, "env", f"GFXMON_BUILD={BUILD}", f"PYTHON={sys.executable}",
                       str(HERE / "run"), f"--user={user}", *kept, *sys.argv[1:]])


def describe_gpu(gpu: Mapping[str, Any]) -> str:
    words = (gpu["name"], f"[{gpu['vendor_id']}:{gpu['product_id']}]" if gpu["vendor_id"] else None,
             gpu["kernel_driver"], gpu["kernel_driver_version"])
    return " ".join(filter(None, words)) or "unknown"


class Trial:
    """One run of the test. It describes the machine, finds the devices, and runs their checks."""

    def __init__(self, session: Session, only: re.Pattern[str]) -> None:
        self.session, self.only = session, only
        self.facts: list[tuple[str, str]] = []
        self.rows: list[Row] = []
        self.pending: list[tuple[Row, Device, Check]] = []
        self.drivers: dict[str, list[str]] = {}

    @contextmanager
    def outcome(self, row: Row) -> Iterator[None]:
        """Puts the outcome of the enclosed code into the row. No error stops the other rows."""
        try:
            yield
            row.result = "passed"
        except Skipped as skipped:
            row.detail, row.remedy = str(skipped), skipped.remedy
        except Failed as failed:
            row.result, row.detail = "failed", str(failed)
        except Exception as error:
            row.result, row.detail = "failed", f"the test itself broke: {error!r}"

    @contextmanager
    def preparation(self, api: str, check: str, device: str = "") -> Iterator[None]:
        """What prepares the checks gets a row only if it does not succeed."""
        row = Row(api, device, check)
        with self.outcome(row):
            yield
        if row.result != "passed":
            self.rows.append(row)

    def describe_machine(self) -> None:
        about = self.session.gfxmon("about")
        commit = ""
        with suppress(Failed):
            commit = program("commit").read_text().strip()
        self.facts += [
            ("gfxmon", about["version"] + f" ({commit})" * bool(commit)),
            ("System", f"{about['os']}, Linux {about['kernel']}"),
            ("CPU", f"{about['cpu']}, {about['cpus']} logical CPUs"),
            *(("GPU", text) for text in dict.fromkeys(map(describe_gpu, about["gpus"])))]
        if not about["gpus"]:
            self.facts.append(("GPU", f"none ({about['why_empty']['gpus']})"))

    def find_display(self) -> None:
        names = [name for name, key in (("Wayland", "WAYLAND_DISPLAY"), ("X11", "DISPLAY"))
                 if self.session.env.get(key)]
        if "X11" not in names and shutil.which("Xvfb"):
            self.session.start_virtual_display()
            names.append("a private Xvfb")
        self.facts.append(("Display", " and ".join(names) or "none"))

    def try_probes(self) -> None:
        """A machine that forbids probes is no failure, but a verifier that refuses ours is."""
        self.session.probe_obstacle = Skipped("gfxmond cannot load its probes",
                                              "Report the failed row of gfxmond.")
        doctor = self.session.start_gfxmond(False, "--check")
        doctor.wait()
        if not doctor.output():
            raise doctor.failure("check the machine")

        failed = next((check for check in json.loads(doctor.output()[0])
                       if check["status"] == "failed"), None)
        self.facts.append(("eBPF", f"no. {failed['message']}" if failed else "yes"))
        if not failed:
            self.session.probe_obstacle = None
        elif failed["code"] == "NOT_PRIVILEGED":
            self.session.probe_obstacle = Skipped("no root, and so no eBPF", NEEDS_ROOT)
        elif "verifier" in failed["message"]:
            raise Failed("Linux to take the BPF programs", failed["message"])
        else:
            self.session.probe_obstacle = Skipped(f"no eBPF: {failed['code']}", failed["fix"])

    def borrow_libraries(self) -> None:
        if borrowed := self.session.borrow_libraries():
            self.facts.append(("Missing here, and taken from the archive", ", ".join(borrowed)))

    def plan(self, api: str, find: Finder, checks: Mapping[str, Check]) -> None:
        """Of devices that are alike, as in a server with eight GPUs, only the first is tried."""
        distinct: dict[tuple[str, str], Device] = {}
        for device in find(self.session):
            distinct.setdefault((device.name, device.driver), device)
        if not distinct:
            raise Failed("a device, or a reason why there is none", "neither")

        for device in distinct.values():
            kind = " (software)" * device.is_software
            short_name = re.sub(r" \(.*\)", "", device.name) + kind
            if device.driver:
                self.drivers.setdefault(f"{device.name}, {device.driver}{kind}", []).append(api)
            if device.obstacle:
                with self.preparation(api, "can use the device", short_name):
                    raise device.obstacle
                continue
            for name, check in checks.items():
                self.rows.append(Row(api, short_name, name))
                self.pending.append((self.rows[-1], device, check))

    def prepare(self) -> None:
        for title, prepare in (("describes the machine", self.describe_machine),
                               ("finds its libraries", self.borrow_libraries),
                               ("has a display", self.find_display),
                               ("loads its probes", self.try_probes)):
            with self.preparation("gfxmon", title), self.session.step():
                prepare()

        for api, find, checks in APIS:
            chosen = {name: check for name, check in checks.items()
                      if self.only.search(f"{api}: {name}")}
            if chosen:
                with self.preparation(api, "has a device"), self.session.step():
                    self.plan(api, find, chosen)
        self.facts += [(f"Driver for {', '.join(apis)}", driver)
                       for driver, apis in self.drivers.items()]

    def run_checks(self) -> None:
        """Real GPUs come first, so that software renderers are what is left if time runs out."""
        broken: list[Device] = []
        for row, device, check in sorted(self.pending, key=lambda each: each[1].is_software):
            with self.outcome(row), self.session.step():
                if device in broken:
                    raise Skipped("the workload fails even without gfxmon",
                                  "Check that the driver works, and report the failed row.")
                row.detail = check(self.session, device)
            if row.check == BASELINE and row.result == "failed":
                broken.append(device)
            if sys.stderr.isatty():
                print(f"{row.result:7} {row.api}: {row.check}", file=sys.stderr)


def ignore_stop_signals() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def interrupt(number: int, frame: object) -> None:
    ignore_stop_signals()
    raise KeyboardInterrupt


def main() -> int:
    options = parse_options()
    if not any(options.only.search(f"{api}: {name}") for api, _, names in APIS for name in names):
        print("No row matches --only.", file=sys.stderr)
        return 2
    if not (BUILD / "gfxmon").exists():
        print(f"{BUILD} has no gfxmon. Use `make test-hardware`.", file=sys.stderr)
        return 2
    if os.geteuid() != 0 and not options.no_sudo:
        become_root()

    # A driver that crashes is to leave no core file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in STOP_SIGNALS:
        signal.signal(number, interrupt)
    start = time.monotonic()
    session = Session({**os.environ, **dict(options.env)}, options.user, options.seconds,
                      options.row_seconds)
    trial = Trial(session, options.only)
    status = 0
    try:
        trial.prepare()
        trial.run_checks()
    except KeyboardInterrupt:
        status = 2
    finally:
        ignore_stop_signals()
        session.close()

    redact = Redactor({os.getuid(), options.user.uid if options.user else 0},
                      {str(session.folder): "TMP", str(BUILD): "BUILD", str(HERE): "HERE",
                       session.env.get("HOME", ""): "~"})
    print(render(trial.facts, trial.rows, time.monotonic() - start, redact))
    return status or int(any(row.result == "failed" for row in trial.rows))


if __name__ == "__main__":
    sys.exit(main())
