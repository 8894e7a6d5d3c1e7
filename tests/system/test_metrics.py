"""The metrics, their textfile, and the reading of captures behind them."""
import json
import os
import pwd
import re
import select
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import pytest

from engine import counted_frames
from rig import BUILD, PATIENCE, SOURCE, children, launches, proc_status, stopped, until
from runs import remembered
from test_run import private_daemons

ALICE, BOB = "nobody", "daemon"
TOOLS = BUILD / "prometheus"
MANUAL = (SOURCE / "docs/fleet.md").read_text()
FPS = 'gfxmon_frames_per_second{program="other"}'


def values(text):
    return {series: float(value) for series, value in re.findall(r"(?m)^([^#].*) (\S+)$", text)}


def metrics(rig, **options):
    return values(rig.cli("metrics", **options))


def by(label, name, found):
    """The sums of a metric for each value of a label; those that are 0 are left out."""
    sums = Counter()
    for series, value in found.items():
        if series.startswith(f"gfxmon_{name}{{"):
            sums[re.search(rf'\b{label}="(.*?)"[,}}]', series)[1]] += value
    return +sums


def counted_stutters(rig):
    return by("cause", "stutters_total", metrics(rig))


def reported_stutters(report):
    return sum((Counter({group["cause"]: group["stutters"]}) for group in report["stutter_groups"]),
               Counter())


def await_helpers(rig):
    """Waits until the finished captures have been read."""
    rig.cli("metrics")
    until(lambda: not children(rig.daemon.pid) and rig.cli("metrics")
          and not children(rig.daemon.pid), "the helpers to end")


def promtool(*arguments, text=None):
    result = subprocess.run([TOOLS / "promtool", *arguments], input=text, capture_output=True,
                            text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def settings(path, programs=""):
    return f"[Metrics]\nTextFile={path}\nPrograms={programs}\n"


def reload(rig, config):
    (rig.directory / "gfxmond.conf").write_text(config)
    rig.cli("reload")


def written(path):
    return values(path.read_text()) if path.exists() else {}


def lose_events(rig):
    program = rig.draw("glx", "open frames=30 wait burst=40000 wait frames=10").reach_wait()
    rig.cli("list")
    with stopped(rig.recorder()):
        program.step()
    rig.cli("list")
    return rig.report(program.resume().finish())


def serve(rig, name, *options, **more):
    """Gives the address on which a program of Prometheus's listens."""
    log = rig.directory / f"{name}.log"
    with open(log, "w") as errors:
        rig.start(TOOLS / name, "--web.listen-address=127.0.0.1:0", *options, stderr=errors, **more)
    return until(lambda: re.search(r'"Listening on" address=(127.0.0.1:\d+)', log.read_text()),
                 name)[1]


class Prometheus:
    def __init__(self, rig):
        exporter = serve(rig, "prometheus-node-exporter", "--collector.disable-defaults",
                         "--collector.textfile", f"--collector.textfile.directory={rig.directory}")
        config = rig.directory / "prometheus.yml"
        config.write_text(json.dumps({"scrape_configs": [{
            "job_name": "node", "scrape_interval": "1s",
            "static_configs": [{"targets": [exporter]}]}]}))
        self.address = serve(rig, "prometheus", f"--config.file={config}",
                             f"--storage.tsdb.path={rig.directory}/series")

    def query(self, expression, **options):
        with closing(HTTPConnection(self.address, timeout=PATIENCE)) as connection:
            connection.request("GET", "/api/v1/query?" + urlencode(dict(options, query=expression)))
            response = connection.getresponse()
            text = response.read()
        assert response.status in (200, 503), text
        return json.loads(text)["data"]["result"] if response.status == 200 else []

    def await_result(self, expression):
        return until(lambda: self.query(expression), expression)


def test_prometheus_has_the_frame_rate_and_answers_the_manuals_queries_and_alerts(idle):
    rules = re.search(r"```yaml\n(.*?)```", MANUAL, re.S)[1]
    (idle.directory / "rules.yml").write_text(rules)
    promtool("check", "rules", idle.directory / "rules.yml")
    alerts = dict(re.findall(r"alert: (\w+)\n.*?expr: \|?(.*?)\n(?! {10})", rules, re.S))

    idle.start_daemon(settings(idle.directory / "gfxmon.prom", "draw-e*"))
    prometheus = Prometheus(idle)
    prometheus.await_result("gfxmon_up == 1")
    assert [name for name, alert in alerts.items() if prometheus.query(alert)] == []

    lose_events(idle)
    idle.refusal("NO_SUCH_PROCESS", "attach", 4194304)
    prometheus.await_result("gfxmon_attach_failures_total")
    assert not prometheus.query(alerts["GfxmonCannotAttach"])
    idle.refusal("OUTSIDE_TREE", "attach", os.getppid())
    idle.draw("egl", "open pace=50000 frames=100000")
    rate, = prometheus.await_result("gfxmon_frames_per_second > 10")
    assert rate["metric"]["program"] == "draw-e*" and float(rate["value"][1]) <= 20

    for query in re.search(r"```promql\n(.*?)```", MANUAL, re.S)[1].split("\n\n"):
        prometheus.await_result(query)
    for name in ("GfxmonSlowFrames", "GfxmonCannotAttach", "GfxmonLosesEvents"):
        prometheus.await_result(alerts.pop(name))
    stale = alerts.pop("GfxmonStale")
    assert not prometheus.query(stale) and prometheus.query(stale, time=time.time() + 90)

    idle.stop_daemon()
    prometheus.await_result(alerts.pop("GfxmonStopped"))
    assert prometheus.query("gfxmon_frames_per_second") == [] and not alerts
    assert prometheus.query("max_over_time(node_textfile_scrape_error[1h]) > 0") == []


def test_without_configuration_the_command_shows_a_running_programs_frame_rate(rig):
    assert FPS not in metrics(rig)
    program = rig.draw("glx", "open pace=20000 frames=100000")
    assert until(lambda: (fps := metrics(rig).get(FPS, 0)) > 10 and fps, "the frame rate") <= 50

    text, families = rig.cli("metrics"), rig.json("metrics")
    promtool("check", "metrics", text=text)
    assert "draw" not in text and values(text)['gfxmon_programs_recording{program="other"}'] == 1
    assert sum(len(family["samples"]) for family in families) == len(values(text))
    assert {(family["name"], family["type"]) for family in families} == set(
        re.findall(r"(?m)^\| `(gfxmon_\w+)` \| (\w+)", MANUAL))

    program.terminate()
    program.wait()
    assert FPS not in metrics(rig)


def test_the_counts_agree_with_the_reports(rig):
    lossy = lose_events(rig)
    program = rig.draw("vulkan", "open frames=30 wait pace=11000 frames=10 open frames=20")
    with stopped(program.reach_wait().pid):
        pass
    halted = rig.report(program.resume().finish())
    computed = rig.json("run", "--", "compute-opencl", "open", "scale=7")
    assert lossy["lost_events"] and halted["gaps"] and launches(computed) == {"scale": 7}

    found = metrics(rig)
    assert [by("program", name, found)["other"] for name in (
        "frames_total", "lost_events_total", "kernel_launches_total")] == [
        lossy["frames"] + 60, lossy["lost_events"], 7]

    times = [float(row["frame_ms"]) / 1000 for report in (lossy, halted)
             for row in counted_frames(rig, report)]
    buckets = by("le", "frame_time_seconds_bucket", found)
    assert len(buckets) == 14 and buckets == {
        bound: sum(each <= float(bound) for each in times) for bound in buckets}
    assert by("program", "frame_time_seconds_count", found)["other"] == len(times)
    assert by("program", "frame_time_seconds_sum", found)["other"] == pytest.approx(sum(times))


def test_stutters_are_counted_while_the_program_runs_and_each_once(rig):
    program = rig.draw("egl", "open plant=cpu,sleep,lock stall=25 every=20 wait play=210 repeat")
    counted = Counter()
    for _ in range(3):
        program.reach_wait().resume()
        counted = until(lambda: (now := counted_stutters(rig)).total() > counted.total() + 2
                        and now, "more stutters")
    program.reach_wait().terminate()
    program.wait()

    await_helpers(rig)
    reported = reported_stutters(rig.report(program))
    final = counted_stutters(rig)
    assert counted < final and final.total() == reported.total() and final["sleep"]


def test_a_stutter_waits_for_its_cause_while_the_unwinder_is_behind(rig):
    program = rig.draw("egl", "open frames=4 wait plant=sleep play=240 wait").reach_wait()
    rig.cli("list")
    with stopped(rig.recorder("gfxmon-unwind")):
        program.step()
        assert counted_stutters(rig) == Counter()
    program.resume().finish()

    await_helpers(rig)
    reported = reported_stutters(rig.report(program))
    assert reported["sleep"] >= 3 and counted_stutters(rig) == reported


def test_the_textfile_gets_a_running_programs_stutters_and_is_written_only_for_a_change(idle):
    path = idle.directory / "gfxmon.prom"
    idle.start_daemon(settings(path))
    idle.draw("egl", "open plant=sleep play=240 wait")
    at_rest = {}

    def has_stutters_at_rest():
        with open(path) as file:
            found = values(text := file.read())
            if found.get(FPS) == 0:
                at_rest[os.fstat(file.fileno()).st_mtime_ns] = text
        return found.get(FPS) == 0 and by("cause", "stutters_total", found)["sleep"]

    until(lambda: path.exists() and has_stutters_at_rest(), "the stutters")
    assert len(set(at_rest.values())) == len(at_rest)


def test_failures_are_counted_by_code_and_choices_are_none(idle):
    idle.start_daemon("[Detect]\nIgnore=draw-egl\n")
    idle.draw("egl", "open wait").reach_wait()
    for _ in range(2):
        idle.refusal("NO_SUCH_PROCESS", "attach", 4194304)
    idle.refusal("NAME_NOT_FOUND", "attach", "no-such-game")
    idle.refusal("NAME_NOT_FOUND", "detach", "no-such-game")
    idle.draw("glx", "hide open wait", user=ALICE).reach_wait()
    program = idle.draw("glx", "open frames=40 wait").reach_wait()
    idle.cli("list")
    os.kill(idle.recorder(), signal.SIGKILL)
    idle.await_code(program.pid, "RECORDER_DIED")

    assert by("code", "attach_failures_total", metrics(idle)) == {
        "NO_SUCH_PROCESS": 2, "NAME_NOT_FOUND": 1, "PROCESS_PROTECTED": 1, "RECORDER_DIED": 1}


def test_a_user_has_only_their_own_counts_and_root_the_sums(idle):
    idle.start_daemon("[Metrics]\nPrograms=draw-glx\n")
    before = idle.cli("metrics", user=BOB)
    idle.draw("glx", "open frames=40 wait", user=ALICE).reach_wait()
    idle.refusal("NO_SUCH_PROCESS", "attach", 4194304, user=ALICE)
    assert by("code", "attach_failures_total", metrics(idle, user=ALICE)) == {"NO_SUCH_PROCESS": 1}
    assert idle.cli("metrics", user=BOB) == before

    idle.draw("glx", "open frames=50", user=BOB).finish()
    assert [by("program", "frames_total", metrics(idle, user=user))
            for user in (ALICE, BOB, "root")] == [{"draw-glx": count} for count in (40, 50, 90)]


def test_a_label_is_a_configured_pattern_and_stays_text(idle):
    idle.start_daemon("[Metrics]\nPrograms=other, 'a\"} 1*', 'back\\slash', \"é\x1b*\"\n")
    for name in ('a"} 1\nsecret 2', "back\\slash", "É\x1b[2J", "secret"):
        (idle.directory / name).hardlink_to(idle.bin / "draw-glx")
        idle.start(idle.directory / name, "open", "frames=40").finish()

    text = idle.cli("metrics")
    promtool("check", "metrics", text=text)
    assert "secret" not in text
    assert re.findall("(?m)^gfxmon_frames_total(.*)", text) == [
        r'{program="a\"} 1*"} 40', r'{program="back\\slash"} 40', r'{program="é\\x1b*"} 40',
        '{program="other"} 40']


def test_the_textfile_follows_a_reload(rig):
    first, second = (rig.directory / f"{name}.prom" for name in ("first", "second"))
    program = rig.draw("glx", "open frames=40 wait frames=25 wait frames=7 wait").reach_wait()
    rig.cli("list")
    reload(rig, settings(first, "draw-*"))
    program.step()
    until(lambda: by("program", "frames_total", written(first)) == {"other": 40, "draw-*": 25},
          "the frames")
    assert first.stat().st_mode & 0o777 == 0o644

    reload(rig, settings(second))
    assert not [series for series in until(lambda: written(second), "the file") if "draw" in series]
    assert not first.exists()
    program.step()
    assert by("program", "frames_total", metrics(rig)) == {"other": 47}

    reload(rig, "")
    until(lambda: not list(rig.directory.glob("*.prom*")), "the file to go")


def test_the_textfile_has_no_frame_rate_that_nobody_measures(idle):
    path = idle.directory / "gfxmon.prom"
    idle.start_daemon(settings(path))
    program = idle.draw("glx", "open pace=20000 frames=100000")
    until(lambda: written(path).get(FPS), "the frame rate")
    with stopped(idle.recorder()):
        until(lambda: FPS not in written(path), "it to lapse")
        program.terminate()
        program.wait()

    await_helpers(idle)
    until(lambda: path.read_text() == idle.cli("metrics"), "the last change")
    assert FPS not in written(path)


def test_a_textfile_that_cannot_be_written_is_logged_once_and_tried_again(idle):
    path = idle.directory / "later/gfxmon.prom"
    idle.start_daemon(settings(path))
    assert f"{path} (No such file" in idle.await_code(None, "METRICS_UNWRITABLE")["message"]
    path.parent.mkdir()
    idle.refusal("NO_SUCH_PROCESS", "attach", 4194304)
    until(path.exists, "the file")

    path.unlink()
    path.parent.rmdir()
    reload(idle, settings(path))
    until(lambda: idle.codes().count("METRICS_UNWRITABLE") == 2, "the second entry")
    idle.stop_daemon()
    assert idle.daemon_errors().count("METRICS_UNWRITABLE") == 2


def test_a_second_or_private_daemon_leaves_the_textfile_alone(idle):
    path = idle.directory / "gfxmon.prom"
    idle.start_daemon(settings(path))
    file = until(lambda: path.exists() and path.stat(), "the file")
    command = idle.daemon_command(settings(path))
    idle.start(*command, stderr=subprocess.DEVNULL).finish(status=1)

    idle.start(*command, "--private", "0:0").finish()
    private, = private_daemons(idle)
    os.kill(private, signal.SIGTERM)
    until(lambda: not private_daemons(idle), "its end")
    assert path.stat().st_mtime_ns == file.st_mtime_ns


def test_a_run_goes_into_the_history_unasked_and_outlives_its_capture(rig):
    report = rig.report(rig.draw("glx", "open frames=40", user=ALICE).finish(), user=ALICE)
    until(lambda: remembered(rig, ALICE) == {report["id"]}, "the record")
    assert Path(report["path"]).with_name("history.db").owner() == ALICE
    os.unlink(report["path"])
    assert report["id"] in rig.cli("history", "--json", "draw-glx", user=ALICE)


def test_a_history_that_cannot_be_written_is_logged_and_costs_no_count(rig):
    (rig.state / "captures/0").mkdir()
    (rig.state / "captures/0/history.db").write_text("This is no database, and long enough. " * 9)
    program = rig.draw("egl", "open plant=sleep play=90").finish()
    rig.await_code(program.pid, "HISTORY_UNUSABLE")
    assert counted_stutters(rig) == reported_stutters(rig.report(program)) != Counter()


@pytest.fixture
def held(rig):
    """The pid of a gfxmon-digest of Alice's that has been stopped at her history's lock."""
    rig.draw("glx", "open frames=40", user=ALICE).finish()
    await_helpers(rig)
    with closing(sqlite3.connect(next(rig.state.glob("captures/*/history.db")))) as history:
        history.execute("BEGIN EXCLUSIVE")
        rig.draw("glx", "open frames=40", user=ALICE).finish()
        helper = rig.recorder("gfxmon-digest")
        until(lambda: proc_status(helper)["Seccomp"] == "2", "its sandbox")
        os.kill(helper, signal.SIGSTOP)
        until(lambda: proc_status(helper)["State"].startswith("T"), "the stop")
    return helper


def test_the_helper_is_confined_and_only_its_users_next_one_waits_for_it(rig, held):
    status = proc_status(held)
    assert status["Uid"].split() == [str(pwd.getpwnam(ALICE).pw_uid)] * 4
    assert int(status["CapPrm"], 16) == 0 and os.getpriority(os.PRIO_PROCESS, held) == 10

    deleted, kept = (rig.json("run", "--", "draw-glx", "open", "frames=5", user=ALICE)
                     for _ in range(2))
    os.unlink(deleted["path"])
    rig.draw("glx", "open frames=40", user=BOB).finish()
    until(lambda: remembered(rig, BOB), "his record")
    assert by("program", "frames_total", metrics(rig)) == {"other": 130}
    assert len(remembered(rig, ALICE)) == 1

    os.kill(held, signal.SIGKILL)
    until(lambda: kept["id"] in remembered(rig, ALICE), "her record")
    assert [entry["code"] for entry in rig.log(user=ALICE) if entry["level"] == "error"] == [
        "HELPER_FAILED"]


def test_the_daemon_ends_the_helper_with_itself(rig, held):
    with open(os.pidfd_open(held), "rb") as pidfd:
        rig.stop_daemon()
        assert select.select([pidfd], [], [], PATIENCE)[0]
