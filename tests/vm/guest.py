"""A virtual machine with no network, which takes commands through QEMU's guest agent."""
import base64
import json
import os
import shlex
import socket
import subprocess
import time

# Only ever reached by a test that fails. Under emulation everything takes tens of times as long.
PATIENCE = 400

ENVIRONMENT = "DISPLAY=:0 LIBGL_ALWAYS_SOFTWARE=1 XDG_RUNTIME_DIR=/run/user/$(id -u)"


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.5)
    return value


def start_qemu(image, release, channel, console):
    """QEMU writes nothing to the image. It emulates, which also works inside a virtual machine."""
    return subprocess.Popen([
        "qemu-system-x86_64", "-nodefaults", "-display", "none", "-nic", "none", "-snapshot",
        "-accel", "tcg", "-cpu", "Nehalem", "-smp", "2", "-m", "2G",
        "-kernel", image / f"kernel-{release}", "-append",
        "root=/dev/nvme0n1 rootwait rw console=ttyS0 mitigations=off "
        "systemd.default_timeout_start_sec=600",
        "-drive", f"file={image}/disk,format=raw,if=none,id=disk",
        "-device", "nvme,drive=disk,serial=disk", "-device", "virtio-rng",
        "-serial", f"file:{console}", "-chardev", f"socket,id=agent,fd={channel.fileno()}",
        "-device", "virtio-serial",
        "-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0",
    ], stdin=subprocess.DEVNULL, pass_fds=[channel.fileno()])


class Guest:
    def __init__(self, channel, console):
        self.console = console
        channel.settimeout(PATIENCE)
        self.agent = channel.makefile("rw")

    @classmethod
    def boot(cls, image, release, console):
        """Boots that release's Linux kernel. Gives the guest, and QEMU's process for the caller to
        end."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            return cls(ours, console), start_qemu(image, release, theirs, console)

    def ask(self, command, **arguments):
        print(json.dumps({"execute": command, "arguments": arguments}), file=self.agent, flush=True)
        line = self.agent.readline()
        assert line, "QEMU has ended"
        answer = json.loads(line)
        assert "return" in answer, answer
        return answer["return"]

    def attempt(self, script, user=None, data=b"", login=False):
        """A login, which ends with the script, takes seconds under emulation."""
        words = ["sh", "-c", f"cd; export {ENVIRONMENT}; {script}" if user else script]
        if login:
            words = ["runuser", "--login", user, *words[1:]]
        elif user:
            words = ["setpriv", "--reuid", user, "--regid", user, "--init-groups", "--reset-env",
                     *words]
        pid = self.ask("guest-exec", path="/usr/bin/env", arg=["PATH=/usr/sbin:/usr/bin", *words],
                       **{"capture-output": True, "input-data": base64.b64encode(
                           data or b"\n").decode()})["pid"]

        def outcome():
            status = self.ask("guest-exec-status", pid=pid)
            return status if status["exited"] else None

        status = until(outcome, script)
        return subprocess.CompletedProcess(script, status.get("exitcode", -1), *(
            base64.b64decode(status.get(stream, "")).decode(errors="replace")
            for stream in ("out-data", "err-data")))

    def run(self, script, user=None, data=b"", login=False):
        result = self.attempt(script, user, data, login)
        assert result.returncode == 0, result
        return result.stdout

    def suspend(self):
        """Suspends to RAM, until the clock wakes it. The agent may lose what it is asked
        meanwhile, so the console has to tell when that is over."""
        def count(words):
            return self.console.read_text(errors="replace").count(words)

        resumes, restarts = count("PM: suspend exit"), count("CPU1 is up")
        self.ask("guest-exec", path="/bin/sh", arg=[
            "-c", "sleep 1; echo deep > /sys/power/mem_sleep; /usr/sbin/rtcwake -m mem -s 10"])
        until(lambda: count("PM: suspend exit") > resumes, "the resume")
        assert count("CPU1 is up") > restarts, "the suspend has failed"

    def write(self, path, data):
        path = shlex.quote(path)
        self.run(f"mkdir -p $(dirname {path}) && cat > {path}", data=data)

    def copy(self, file, directory):
        path = os.path.join(directory, file.name)
        self.write(path, file.read_bytes())
        self.run(f"chmod {file.stat().st_mode & 0o777:o} {path}")
        return path
