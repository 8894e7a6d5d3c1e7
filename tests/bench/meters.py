"""What /proc says that processes have cost so far."""
import os
import time

from rig import children, proc_status


def cpu_ns(*pids):
    """Gives the CPU time of processes, with their threads that have ended. The clock's number is
    the one that clock_getcpuclockid() gives."""
    return sum(time.clock_gettime_ns(~pid << 3 | 2) for pid in pids)


def wake_ups(pid):
    return sum(int(value) for thread in os.listdir(f"/proc/{pid}/task")
               for key, value in proc_status(thread).items() if key.endswith("ctxt_switches"))


def memory_mb(pid, kind="RssAnon"):
    return int(proc_status(pid)[kind].split()[0]) * 1024 / 1e6


def gfxmon(rig):
    """The daemon and its helpers."""
    return [rig.daemon.pid, *children(rig.daemon.pid)]
