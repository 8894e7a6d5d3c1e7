"""What /proc says that processes have cost so far."""
from pathlib import Path

from rig import children, proc_status


def threads(pids):
    return [thread for pid in pids for thread in Path(f"/proc/{pid}/task").iterdir()]


def cpu_ns(*pids):
    """Of the threads that are there now."""
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads(pids))


def wake_ups(*pids):
    return sum(int(value) for thread in threads(pids)
               for key, value in proc_status(thread.name).items() if key.endswith("ctxt_switches"))


def memory_mb(pid, kind="RssAnon"):
    return int(proc_status(pid)[kind].split()[0]) * 1024 / 1e6


def gfxmon(rig):
    """The daemon and its helpers."""
    return [rig.daemon.pid, *children(rig.daemon.pid)]
