"""Java programs: their methods and threads by name, and their stutters."""
import re
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import pytest

from engine import by_plant, chain, usual
from rig import BUILD, SOURCE, every, innermost, notes, until

pytestmark = pytest.mark.alone

SEALED = ["-Xrs", "-XX:+DisableAttachMechanism", "-XX:-UsePerfData"]


@pytest.fixture(scope="module")
def image(machine):
    """A runtime with nothing but java.base, whose launcher is called javaw."""
    path = machine.directory / "runtime"
    subprocess.run(["jlink", "--add-modules", "java.base", "--output", path], check=True)
    (path / "bin/java").rename(path / "bin/javaw")
    return path


def java(rig, launcher="java", *options):
    return [launcher, *options, "-cp", f"{rig.bin}/java.jar:/usr/share/java/lwjgl.jar"]


def named_percent(stacks):
    """Debian's zlib has no symbols, so its functions go by their addresses."""
    unnamed = re.compile(r";(\[generated code\]|Interpreter|(?!libz\.)[^;]*\+0x\w+)$")
    return 100 * sum(count for stack, count in stacks.items()
                     if not unnamed.search(stack)) / sum(stacks.values())


def check_work(rig, **options):
    report = rig.json("report", "last", **options)
    stacks = rig.folded(report["path"])

    def share(pattern):
        return sum(count for stack, count in stacks.items()
                   if re.search(pattern, stack)) / report["samples"]

    assert report["apis"] == ["jvm"] and notes(report) == []
    assert report["samples"] > 300 and report["whole_stacks_percent"] >= 99
    assert named_percent(stacks) >= 99
    assert share(r"^physics-simulation-worker;.*;start_thread;.*;java\.lang\.Thread\.run;.*"
                 r";Work\.(simulate;Work\.mix|\S+ with what it inlines)$") > 0.05
    assert share(r"^Zähler 🐇;.*(;Work\.fibonacci){6}( with what it inlines)?$") > 0.05
    assert share(r"^archivé;.*;Work\.compress;.*;Java_java_util_zip_Deflater_\w+;deflate") > 0.05
    assert share(r"^main;.*;JavaMain;.*;Work\.main;Work\.index") > 0.05
    return report


def attach_to_work(rig, *command, **options):
    program = rig.start(*command, "Work", 1.5, "wait", **options).reach_wait()
    rig.cli("attach", innermost(program.pid), "--background", **options)
    program.resume().finish()
    return check_work(rig, **options)


@pytest.mark.parametrize("options", [
    [], ["-Xint"], ["-XX:TieredStopAtLevel=1", "-XX:-UseCompressedOops"],
    ["-XX:-TieredCompilation", "-XX:+PreserveFramePointer", "-XX:+UseSerialGC"]], ids=" ".join)
def test_an_attach_names_methods_and_threads_in_mixed_stacks(manual, options):
    report = attach_to_work(manual, *java(manual, "java", *options))
    assert report["java_version"].startswith("17.")
    assert "\n  Runtime     Java 17." in manual.cli("report", "last")
    assert not re.search("window|frame|driver", manual.cli("report", "last") + manual.cli("log"))


def test_a_renamed_launcher_of_a_small_runtime_that_allows_no_attach(manual, image):
    report = attach_to_work(manual, *java(manual, image / "bin/javaw", *SEALED), user="nobody")
    assert report["name"] in ("javaw", "Work")


def test_a_container_with_its_own_runtime_pids_and_tmp(manual, image):
    attach_to_work(manual, "bwrap", "--unshare-pid", "--die-with-parent", "--ro-bind",
                   "/", "/", "--proc", "/proc", "--dev", "/dev", "--ro-bind", image, "/opt",
                   "--ro-bind", manual.bin, "/mnt", "--tmpfs", "/tmp", "--chdir", "/",
                   "/opt/bin/javaw", "-cp", "/mnt/java.jar")


def test_run_profiles_a_vm_from_its_start_and_auto_detect_leaves_it_alone(rig):
    rig.start(*java(rig), "Work", 0.1).finish()
    assert rig.json("list") == [] and rig.codes() == ["DAEMON_STARTED"]
    rig.cli("run", *java(rig, "java", *SEALED), "Work", 1.5)
    check_work(rig)


@pytest.mark.parametrize("launcher, options", [("java", []), ("javaw", SEALED)])
def test_javac(manual, launcher, options):
    runtime = manual.directory / "runtime"
    subprocess.run(["jlink", "--add-modules", "jdk.compiler,jdk.zipfs,java.management",
                    "--output", runtime], check=True)
    (runtime / "bin/java").rename(runtime / "bin" / launcher)
    manual.cli("run", runtime / "bin" / launcher, *options, "com.sun.tools.javac.Main", "-d", ".",
               "-cp", "/usr/share/java/lwjgl.jar", *SOURCE.glob("tests/workloads/java/*.java"))
    stacks = manual.folded("last")
    assert named_percent(stacks) >= 95
    assert any(stack.startswith("main;") and ";com.sun.tools.javac.comp.Attr." in stack
               for stack in stacks)


def test_code_that_takes_the_place_of_other_code_has_its_own_name(manual):
    program = manual.start("gfxmon", "run", *java(manual, "java", "-XX:ReservedCodeCacheSize=3m",
                                                  "-Xmx16m"), "Churn", 25)
    until(lambda: "Churn.awaitInput" in manual.try_cli("export", "last", "--format=folded").stdout,
          "the unwinder to have read the libraries")
    phases = program.resume().finish().lines
    with closing(sqlite3.connect(manual.json("report", "last")["path"])) as capture:
        for name, start, end in map(str.split, phases):
            assert capture.execute(
                "SELECT DISTINCT name FROM samples JOIN stacks ON stack = stacks.id JOIN functions "
                "ON function = functions.id WHERE name GLOB '*.step*' AND time_ns BETWEEN ? AND ?",
                (int(start), int(end))).fetchall() == [(f"Churn$Script.{name}",)]
    assert len(phases) == 25


def test_a_vm_that_lacks_a_table_has_its_native_code_profiled_and_the_log_says_why(manual, image):
    runtime = shutil.copytree(image, manual.directory / "runtime")
    library = runtime / "lib/server/libjvm.so"
    library.write_bytes(library.read_bytes().replace(b"_scopes_pcs_offset", b"_scopes_xyz_offset"))

    result = manual.try_cli("run", *java(manual, runtime / "bin/javaw"), "Work", 1.5)
    entry, = (entry for entry in manual.log() if entry["code"] == "JVM_UNREADABLE")
    assert result.returncode == 0 and "nmethod::_scopes_pcs_offset" in entry["message"]
    assert "JVM_UNREADABLE" in notes(manual.json("report", "last"))
    assert any(";deflate" in stack for stack in manual.folded("last"))


def test_a_vm_that_is_not_hotspot_says_so(manual):
    library = shutil.copy(manual.bin / "libplugin.so", manual.directory / "libjvm.so")
    report = manual.json("run", "draw-glx", "open", f"dlopen={library}", "play=100")
    assert ["not HotSpot" in note["message"] for note in report["notes"]] == [True]


@pytest.mark.slow
@pytest.mark.parametrize("version, options", [
    ("8", []), ("11", []), ("latest", []), ("latest", ["-XX:+UseCompactObjectHeaders"])])
def test_other_versions_of_java(manual, version, options):
    attach_to_work(manual, *java(manual, BUILD / f"jdk-{version}/bin/java", *options))


def self_percents(rig):
    stacks = rig.folded("last")
    percents = Counter()
    for stack, count in stacks.items():
        if ";Inlined.repeat" in stack:
            percents[stack.rsplit(";", 1)[1]] += count
    return Counter({name: 100 * count / percents.total() for name, count in percents.items()})


@pytest.mark.parametrize("variables, errors", [
    ({}, ""), ({"JAVA_TOOL_OPTIONS": "-Xss2m"}, "Picked up JAVA_TOOL_OPTIONS: -Xss2m")])
def test_run_gives_an_inlined_method_its_own_time(manual, variables, errors):
    result = manual.try_cli("run", "--json", *java(manual), "Inlined", 0.6, env=variables)
    assert (result.returncode, result.stderr.strip()) == (0, errors)
    assert self_percents(manual)["Inlined.scramble"] > 40  # It has 70, and none without options.


def test_the_users_own_options_prevail(manual):
    manual.cli("run", *java(manual, "java", "-XX:-DebugNonSafepoints"), "Inlined", 0.4)
    assert "Inlined.simulate with what it inlines" in self_percents(manual)


def test_a_script_that_reads_the_version_of_java_gets_it(manual):
    assert " version " in manual.cli("run", "sh", "-c", "java -version 2>&1 | head -1")


def test_after_an_attach_inlined_time_goes_to_the_compiled_method(manual):
    manual.profile_rest(manual.start(*java(manual), "Inlined", 0.6, "wait").reach_wait())
    percents = self_percents(manual)
    assert sum(percent for name, percent in percents.items()
               if name.endswith(" with what it inlines")) > 70
    assert percents["Inlined.settle"] < 10
    assert every(re.search(r";([^;]+);\1 with what it inlines", stack)
                 for stack in manual.folded("last") if "inlines" in stack)


def garbage(rig, steps, *options, launcher="java"):
    return [*java(rig, launcher, "-Xmx200m", *options), "Garbage", *steps.split()]


def assert_collections(gc, after, before="0 0 0"):
    """The arguments are lines of Garbage, in which each of the VM's totals is rounded down."""
    count, ms, _ = (int(last) - int(first) for last, first in zip(after.split(), before.split()))
    assert count > 0 and gc["collections"] == pytest.approx(count, rel=0.2, abs=1)
    assert gc["total_ms"] == pytest.approx(ms, rel=0.2, abs=3)


def check_collections(rig, *options, launcher="java"):
    """The VM is attached to after its first collections, and halts right after its last."""
    command = garbage(rig, "churn tell wait churn collect tell", *options, launcher=launcher)
    program = rig.start(*command).reach_wait()
    rig.cli("attach", program.pid, "--background")
    until(lambda: rig.json("report", "last")["gc"], "the first reading")
    before, after = program.resume().finish().lines
    assert_collections(rig.report(program)["gc"], after, before)


@pytest.mark.parametrize("options", [
    ["-XX:+UseSerialGC", "-XX:+PerfDisableSharedMem"], ["-XX:+UseG1GC", "-XX:-UsePerfData"],
    pytest.param(["-XX:+UseParallelGC"], marks=pytest.mark.slow),
    pytest.param(["-XX:+UseShenandoahGC"], marks=pytest.mark.slow),
    ["-XX:+UseZGC"]], ids=" ".join)
def test_collections_are_the_vms_own_since_the_attach(manual, options):
    check_collections(manual, *options)


def test_a_stripped_vm_has_its_collections_in_its_performance_counters(manual):
    runtime = manual.directory / "runtime"
    subprocess.run(["jlink", "--add-modules", "java.management", "--output", runtime], check=True)
    subprocess.run(["strip", runtime / "lib/server/libjvm.so"], check=True)
    report, (truth,) = manual.profile(
        *garbage(manual, "churn churn tell", "-XX:+UseSerialGC", "-XX:+PerfDisableSharedMem",
                 launcher=runtime / "bin/java"))
    assert_collections(report["gc"], truth)

    report, _ = manual.profile(*garbage(manual, "churn", "-XX:-UsePerfData",
                                        launcher=runtime / "bin/java"))
    assert report["gc"] is None and "GC_NOT_MEASURED" in notes(report)


@pytest.mark.slow
def test_collections_that_were_folded_still_count(idle):
    idle.start_daemon("[Captures]\nMaxSizePerCapture=300K\n")
    program = idle.start("gfxmon", "run", *garbage(idle, "churn tell wait " * 200))
    program.reach_wait()
    until(lambda: program.step() and '"collections"' in idle.try_cli(
        "export", "last", "--format", "minutes", "--json").stdout, "folding")
    program.terminate()
    truth = program.lines[-1]
    program.finish(status=143)
    assert_collections(idle.json("report", "last")["gc"], truth)


@pytest.mark.slow
@pytest.mark.parametrize("version", ["8", "11", "latest"])
def test_collections_in_other_versions_of_java(manual, version):
    check_collections(manual, "-XX:-UsePerfData", launcher=BUILD / f"jdk-{version}/bin/java")


@pytest.mark.parametrize("options", [
    [], pytest.param(["-Xint"], marks=pytest.mark.slow),
    pytest.param(["-XX:TieredStopAtLevel=1"], marks=pytest.mark.slow),
    pytest.param(["-XX:-TieredCompilation", "-XX:CompileThreshold=100"], marks=pytest.mark.slow)],
    ids=" ".join)
def test_contended_locks_have_the_vms_own_times_and_their_holders(manual, options):
    report, lines = manual.profile(*java(manual, "java", *options), "Contend", 2, 2000, "method",
                                   "lock")
    truth = {name: int(ms) for name, _, ms in map(str.split, lines)}
    locks = {lock["function"]: lock for lock in report["locks"]}
    for kind in ("Method", "Lock"):
        lock = locks[f"Contend.enter{kind}"]
        assert lock["waited_ms"] == pytest.approx(truth[lock["function"]], rel=0.2)
        assert lock["holder_function"] == f"Contend.hold{kind}"
    assert not {"Contend.awaitNotice", "Contend.awaitCondition"} & set(locks)


def play(rig, plants, *options):
    program = rig.start(*java(rig, "java", "-Xms200m", "-Xmx200m", *options), "Game", plants, 5)
    report = rig.report(program.finish())
    assert report["apis"] == ["glx", "jvm"] and report["depth"] == "watch"
    assert report["gc"]["collections"] >= 5 * len(re.findall("collect|allocate", plants))
    return by_plant(program, report)


def test_a_stutter_is_explained_in_javas_names(rig):
    found = play(rig, "cpu,sleep,lock")
    assert {plant: usual(found[plant], lambda each: tuple(chain(each)))
            for plant in ("cpu", "sleep", "lock")} == {
        "cpu": (("cpu", "Game.findPaths"),),
        "sleep": (("sleep", "Game.backOff"),),
        "lock": (("lock", "Game.waitForAssets"), ("cpu", "Game.findPaths"))}

    file, line = usual(found["sleep"], lambda each: (each["file"], each["line"]))
    assert (SOURCE / "tests/workloads/java" / file).read_text().splitlines()[line - 1].strip() == \
        "Thread.sleep(STALL_MS);"


@pytest.mark.parametrize("collector", ["G1", "Serial", "Parallel"])
def test_a_collection_pause_is_called_gc(rig, collector):
    found = play(rig, "collect,elsewhere", f"-XX:+Use{collector}GC")
    assert usual(found["collect"], lambda each: tuple(chain(each))) == (("gc", "Game.unloadLevel"),)
    assert usual(found["elsewhere"], lambda each: each["cause"]) == "gc"


def test_a_collection_that_an_allocation_needs_is_called_gc(rig):
    found = play(rig, "allocate", "-XX:+UseSerialGC", "-XX:+AlwaysPreTouch", "-Xmn8m")
    assert usual(found["allocate"], lambda each: tuple(chain(each))) == (
        ("gc", "Game.spawnEntities"),)
