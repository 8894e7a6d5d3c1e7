"""Using the installed gfxmon in a guest, as its ordinary user "player"."""
import json

from guest import until

WORKLOADS = "/opt/workloads"


def files(guest):
    return set(guest.run("find / -xdev").splitlines())


def install(guest, packages):
    guest.run(f"DEBIAN_FRONTEND=noninteractive apt-get -y install --reinstall {' '.join(packages)}")


def cli(guest, words, user="player"):
    return json.loads(guest.run(f"gfxmon {words} --json", user))


def reports(guest, pid):
    return [cli(guest, f"report {each['id']}") for each in cli(guest, "list") if each["pid"] == pid]


def unit(guest, name):
    return guest.run(f"systemctl show gfxmond --value -p {name}").strip()


def await_frames(guest, pid, frames):
    until(lambda: any(each["pid"] == pid and each["state"] == "recording" and
                      (each["frames"] or 0) >= frames for each in cli(guest, "list")), "frames")


def await_attach(guest, pid):
    """Under emulation, a program does not wait for its probes as long as they take."""
    until(lambda: "ATTACHED" in guest.run(f"gfxmon log --pid {pid}", "player"), "the attach")


class Job:
    """A program that stays behind when its user's login ends. It may wait for a line."""

    def __init__(self, guest, command):
        self.guest = guest
        self.directory = guest.run("mktemp -d", "player").strip()
        self.pid = int(guest.run(f"cd {self.directory} && mkfifo in && "
                                 f"{{ nohup {command} <> in > out 2>&1 & echo $!; }}", "player",
                                 login=True))
        self.waits = 0

    def reach_wait(self):
        self.waits += 1
        until(lambda: self.guest.run(f"cat {self.directory}/out").count("waiting\n") == self.waits,
              "the program")
        return self

    def resume(self):
        self.guest.run(f"echo > {self.directory}/in", "player")
        return self

    def await_end(self):
        until(lambda: self.guest.attempt(f"test -e /proc/{self.pid}").returncode, "its end")
        until(lambda: "recording" not in [each["state"] for each in cli(self.guest, "list")],
              "the captures")


def draw(guest, steps):
    return Job(guest, f"{WORKLOADS}/draw-glx open=32x32 {steps}").reach_wait()


def profile(guest, command):
    guest.run(f"gfxmon run -o run.gfxmon --env GFXMON_SHIM_WAIT_MS=600000 {command}", "player")
    return cli(guest, "report run.gfxmon")
