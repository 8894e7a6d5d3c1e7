"""What is measured once a second: threads, rivals, pressure and the CPU's sensors."""
import os
import shutil
import sqlite3
import statistics
import time
from bisect import bisect
from contextlib import closing
from pathlib import Path

import pytest

from rig import change, counts, notes, proc_status, some, stopped, until, with_mounts
from runs import capture_of_frames
from sysfs import Computer

FOR_EVER = "frames=100000000"
CPU = str(min(os.sched_getaffinity(0)))


def points(capture, name, subject=None):
    with closing(sqlite3.connect(f"file:{capture}?mode=ro", uri=True)) as database:
        return database.execute(
            "SELECT time_ns, value FROM series_values JOIN series ON id = series "
            "WHERE name = ? AND subject IS ? ORDER BY time_ns", (name, subject)).fetchall()


def attach(rig, program, user="nobody"):
    return rig.json("attach", program.pid, "--background", user=user)["path"]


def start_on_one_cpu(rig, *command, user):
    """With a session and a priority of its own, it gets its share whatever else runs there."""
    process = rig.start("taskset", "-c", CPU, *command, user=user, start_new_session=True)
    os.setpriority(os.PRIO_PROCESS, process.pid, -5)
    return process


def start_hog(rig, name, user):
    hog = shutil.copy("/bin/sh", rig.directory / name)
    return start_on_one_cpu(rig, hog, "-c", "while :; do :; done", user=user)


class Truth:
    """Counters of nanoseconds, which the test reads far more often than gfxmon does."""

    def __init__(self, **counters):
        self.counters, self.times, self.values = counters, [], []

    def sample(self):
        self.times.append(time.monotonic_ns())
        self.values.append({name: read() for name, read in self.counters.items()})
        return True

    def error(self, name, measured):
        """By how many percentage points the values lie outside what the samples on either side
        of their seconds' ends allow, at the median."""
        def around(time_ns):
            after = bisect(self.times, time_ns)
            return self.values[after - 1][name], self.values[after][name]

        def excess(start_ns, end_ns, value):
            start, end = around(start_ns), around(end_ns)
            least, most = (100 * ns / (end_ns - start_ns)
                           for ns in (end[0] - start[1], end[1] - start[0]))
            return max(least - value, value - most, 0)
        return statistics.median(some(
            excess(start_ns, end_ns, value)
            for (start_ns, _), (end_ns, value) in zip(measured, measured[1:])
            if self.times[0] <= start_ns and end_ns < self.times[-1]))


def schedstat(pid, field):
    return lambda: int(Path(f"/proc/{pid}/schedstat").read_text().split()[field])


def cpu_stall_ns():
    return 1000 * int(Path("/proc/pressure/cpu").read_text().split("total=")[1].split()[0])


@pytest.mark.alone
def test_threads_rivals_and_pressure_are_true_and_only_the_users_own_are_named(manual):
    program = start_on_one_cpu(manual, "draw-glx", "open", "blind", "period=0", "work=4000", "wait",
                               "play=100000000", user="nobody").reach_wait()
    theirs = start_hog(manual, "theirs", "daemon")
    capture = attach(manual, program)
    program.resume()
    mine = start_hog(manual, "mine", "nobody")
    truth = Truth(running=schedstat(program.pid, 0), runnable=schedstat(program.pid, 1),
                  mine=schedstat(mine.pid, 0), theirs=schedstat(theirs.pid, 0))
    has_pressure = Path("/proc/pressure/cpu").exists()
    if has_pressure:
        truth.counters["pressure"] = cpu_stall_ns
    until(lambda: truth.sample() and len(points(capture, "rival_cpu", "mine")) >= 4, "four seconds")
    manual.cli("detach", program.pid, user="nobody")

    thread = f"{program.pid} draw-glx"
    assert truth.error("running", points(capture, "thread_running", thread)) < 3
    assert truth.error("runnable", points(capture, "thread_runnable", thread)) < 3
    assert truth.error("mine", points(capture, "rival_cpu", "mine")) < 3
    readings = manual.json("report", capture)["readings"]
    if has_pressure:
        assert truth.error("pressure", points(capture, "cpu_pressure")) < 5
    else:
        assert readings["unknown"]["cpu_pressure_percent"]["code"] == "NO_PRESSURE"

    # The two hogs get equal shares of the CPU, and both are in the sum.
    rival, = (rival for rival in readings["rivals"] if rival["name"] == "mine")
    assert readings["others_cpu_percent"]["peak"] > 1.7 * rival["cpu_percent"]["average"]
    assert b"theirs" not in Path(capture).read_bytes()
    assert readings["threads"][0]["tid"] == program.pid

    text = manual.cli("report", capture)
    assert f"\n  Thread draw-glx ({program.pid}): " in text and "\n  Of that, mine: " in text


def test_nothing_is_read_while_the_program_does_not_draw(manual):
    program = manual.draw("glx", "open wait frames=10 wait repeat", user="nobody").reach_wait()
    capture = attach(manual, program)
    helper = manual.recorder("gfxmon-machine")
    program.step()
    status = proc_status(helper)
    assert (status["Uid"].split(), status["Seccomp"], int(status["CapEff"], 16)) == \
        (["65534"] * 4, "2", 0)

    def query(sql):
        with closing(sqlite3.connect(f"file:{capture}?mode=ro", uri=True)) as database:
            return database.execute(sql).fetchone()[0]

    # The recorder adds a row to `usage` in every second, whether the program draws or not.
    until(lambda: query("SELECT count(*) FROM usage "
                        "WHERE time_ns > (SELECT max(time_ns) FROM frames)") >= 4, "four seconds")
    assert len(points(capture, "program_cpu")) <= query(
        "SELECT count(*) FROM usage WHERE time_ns BETWEEN (SELECT min(time_ns) FROM frames) "
        "AND (SELECT max(time_ns) FROM frames)") + 1


def test_a_helper_that_is_held_up_costs_no_frame(manual):
    program = manual.draw("glx", "open wait frames=200").reach_wait()
    capture = attach(manual, program, user=None)
    with stopped(manual.recorder("gfxmon-machine")):
        program.resume().finish()
        until(lambda: manual.json("report", capture)["state"] == "finished", "the capture's end")
    report = manual.json("report", capture)
    assert (counts(report), report["lost_events"]) == ([("glx", 200)], 0)
    assert report["readings"]["program_cpu_percent"] is None
    assert report["readings"]["unknown"]["program_cpu_percent"]["code"] == "NO_READINGS"


def test_what_cannot_be_read_is_null_and_has_its_reason(idle):
    idle.start_daemon("[Detect]\nAuto=no\n", prefix=with_mounts(" && ".join(
        f"mount -t tmpfs none {folder}" for folder in
        ("/sys/class", "/sys/devices/system/cpu/cpu0", "/proc/pressure") if Path(folder).exists())))
    program = idle.draw("glx", f"open sleepers=512 wait pace=50000 {FOR_EVER}").reach_wait()
    capture = attach(idle, program.resume(), user=None)
    until(lambda: points(capture, "program_cpu"), "a reading")

    report = idle.json("report", capture)
    unknown = report["readings"]["unknown"]
    assert {key: why["code"] for key, why in unknown.items()} == {
        "threads": "NO_THREAD_TIMES", "cpu_clock_mhz": "NO_CPU_CLOCK",
        "cpu_temperature_c": "NO_CPU_TEMPERATURE", "cpu_power_w": "NO_CPU_POWER",
        **{f"{name}_pressure_percent": "NO_PRESSURE" for name in ("cpu", "memory", "io")}}
    assert {key: report["readings"][key] for key in unknown} == \
        {**dict.fromkeys(unknown), "threads": []}
    assert not {why["code"] for why in unknown.values()} & {*notes(report), *idle.codes()}


def test_sensors_are_read_with_the_users_rights(idle):
    computer = Computer(idle)
    computer.write("class/hwmon/hwmon2/name", "coretemp")
    computer.write("class/hwmon/hwmon2/temp1_input", 61000)
    computer.write("class/powercap/intel-rapl:0/name", "package-0")
    computer.write("class/powercap/intel-rapl:0/energy_uj", 1000).chmod(0o400)
    idle.start_daemon("[Detect]\nAuto=no\n",
                      prefix=with_mounts(f"mount --bind {computer.root}/class /sys/class"))
    captures = {user: attach(idle, idle.draw("glx", f"open wait pace=50000 {FOR_EVER}",
                                             user="nobody").reach_wait().resume(), user)
                for user in ("nobody", "root")}
    for capture in captures.values():
        until(lambda: points(capture, "cpu_temperature"), "a reading")

    users, roots = (idle.json("report", capture)["readings"] for capture in captures.values())
    assert users["cpu_temperature_c"] == {"average": 61, "least": 61, "peak": 61}
    assert (users["cpu_power_w"], roots["cpu_power_w"]["peak"]) == (None, 0)
    assert "  CPU power: not known (only root may read the RAPL energy counter)\n" in \
        idle.cli("report", captures["nobody"])


def test_the_report_gives_each_reading_and_a_shared_page_names_no_rival(gfxmon):
    capture = capture_of_frames(gfxmon, [4] * 10)
    change(capture, """
        INSERT INTO series VALUES (1, 'program_cpu', NULL, '%'), (2, 'others_cpu', NULL, '%'),
            (3, 'rival_cpu', 'secret' || char(27), '%'), (4, 'thread_running', '12 render', '%'),
            (5, 'thread_runnable', '12 render', '%'), (6, 'cpu_clock', NULL, 'MHz'),
            (7, 'cpu_governor', 'powersave', ''), (8, 'io_pressure', NULL, '%');
        INSERT INTO series_values VALUES (1, 1, 90), (2, 1, 90), (1, 2, 10), (2, 2, 110),
            (2, 3, 100), (1, 4, 80), (2, 4, 60), (1, 5, 0), (2, 5, 30), (1, 6, 800), (2, 6, 4000),
            (1, 7, 1), (2, 7, 1), (1, 8, 4);
        INSERT INTO notes VALUES ('NO_CPU_POWER', 'The CPU''s power is not known: no counter.');""")
    assert """
Threads and machine, while it drew
  Thread render (12): 70% running, 15% waiting for a CPU
  Everything else: 60% of one core on average, 110% at most
  Of that, secret\\x1b: 100%, during 1 s
  Pressure: some task waited for I/O 4% of the time
  CPU clock: 2400 MHz on average, from 800 to 4000, governor powersave
  CPU temperature: not known (Linux gave no value)
  CPU power: not known (no counter)
""" in gfxmon.cli("report", capture)
    side = gfxmon.json("compare", capture, capture)["sides"][0]
    assert [side[key] for key in ("others_cpu_percent", "cpu_clock_mhz", "peak_cpu_temperature_c")
            ] == [60, 2400, None]
    assert "secret" not in gfxmon.cli("export", capture, "--format", "html")
