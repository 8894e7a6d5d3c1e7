"""What a daemon costs while nothing draws, and how soon it starts, attaches and detaches."""
import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

from bench import run
from meters import memory_mb, wake_ups

from bus import Client
from rig import children, until

ROUNDS = 11
IDLE_S = 60
PROCESSES = 2000


def buffers_mb(pid):
    """Gives the size of a process's BPF maps and of the rings of its perf events."""
    maps = {}
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        fields = dict(line.partition(":")[::2] for line in info.read_text().splitlines())
        if "map_id" in fields:
            maps[fields["map_id"]] = int(fields["memlock"])
    spans = [line.split()[0].split("-") for line in Path(f"/proc/{pid}/maps").open()
             if "[perf_event]" in line]
    return (sum(maps.values()) + sum(int(end, 16) - int(start, 16) for start, end in spans)) / 1e6


def count_tasks():
    """Gives the number of tasks and the last pid. Each task that comes or goes wakes the daemon."""
    return Path("/proc/loadavg").read_text().partition("/")[2]


def measure_idle(figures, rig):
    rig.draw("glx", "open pace=4000 frames=500").finish()
    daemon = rig.daemon.pid
    until(lambda: not children(daemon), "the helpers to end")
    time.sleep(15)
    woken = quiet = 0
    for _ in range(IDLE_S):
        before, tasks = wake_ups(daemon), count_tasks()
        time.sleep(1)
        woken_now = wake_ups(daemon) - before
        if count_tasks() == tasks:
            woken, quiet = woken + woken_now, quiet + 1
    figures.add("after a game: seconds in which no task began or ended", [quiet], None, "", 0,
                least=IDLE_S // 2)
    figures.add("  wake-ups in those", [woken], 0, "times", 0)
    figures.add("  private memory", [memory_mb(daemon)], 4, "MB")
    figures.add("  buffers", [buffers_mb(daemon)], 8, "MB")


def attach_and_detach(rig, client, api):
    """Gives the milliseconds until the first recorded frame, of the detach, and of the slowest
    other call meanwhile."""
    program = rig.draw(api, "open frames=1 wait pace=500 frames=1000000").reach_wait().resume()
    times, longest = [], 0
    for call in (("Attach", "ua{sv}", program.pid, {}), ("Detach", "u", program.pid)):
        times.append(time.monotonic_ns())
        pending = client.begin(*call)
        while not pending.is_done():
            start = time.monotonic_ns()
            client.call("Get", "ss", "", "Version", interface="org.freedesktop.DBus.Properties")
            longest = max(longest, time.monotonic_ns() - start)
            time.sleep(0.002)
        times.append(time.monotonic_ns())
        capture = pending()
        time.sleep(0.2)
    program.kill()
    program.wait()
    first_ns = int(rig.frames(capture)[0]["time_ns"])
    return (first_ns - times[0]) / 1e6, (times[3] - times[2]) / 1e6, longest / 1e6


def measure_attach(figures, rig):
    client = Client(rig)
    rig.cli("auto", "off")
    for api in ("glx", "egl", "vulkan"):
        shutil.rmtree(rig.state / "offsets/0")
        first, detach, call = zip(*(attach_and_detach(rig, client, api) for _ in range(ROUNDS)))
        figures.add(f"{api}: from Attach to the first recorded frame", first, 50, "ms", 1)
        figures.add(f"{api}: the first time, with no offsets known", first[:1], 50, "ms", 1)
        figures.add(f"{api}: Detach", detach, 200, "ms", 1)
        figures.add(f"{api}: the slowest answer to another call meanwhile", [max(call)], 50,
                    "ms", 1)


def start_ms(rig):
    """Gives the time from the daemon's start until it tells systemd that it is ready."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")
        start = time.monotonic()
        rig.daemon = rig.start(*rig.daemon_command(), stderr=subprocess.DEVNULL,
                               env={"NOTIFY_SOCKET": "@" + manager.getsockname()[1:].decode()})
        while b"READY=1" not in manager.recv(100):
            pass
    took = time.monotonic() - start
    assert json.loads(rig.cli("status", "--json"))["pid"] == rig.daemon.pid
    rig.stop_daemon()
    return took * 1e3


def measure_start(figures, rig):
    figures.add("start", [start_ms(rig) for _ in range(ROUNDS)], None, "ms", 0)
    sleepers = [subprocess.Popen(["cat"], stdin=rig.bus.stdout) for _ in range(PROCESSES)]
    try:
        figures.add(f"start with {PROCESSES} processes", [start_ms(rig) for _ in range(ROUNDS)],
                    300, "ms", 0)
    finally:
        for sleeper in sleepers:
            sleeper.kill()
            sleeper.wait()


def main(figures, rig):
    measure_idle(figures, rig)
    measure_attach(figures, rig)
    rig.stop_daemon()
    measure_start(figures, rig)


if __name__ == "__main__":
    run(main, "The daemon", ROUNDS)
