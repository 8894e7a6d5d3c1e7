"""Profiles: stacks, names, and the views of `gfxmon hotspots`."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from engine import planted
from rig import Rig, change, notes

pytestmark = pytest.mark.alone


def profile(rig, steps, *options, api="glx", **more):
    path = rig.directory / "profile.gfxmon"
    rig.cli("run", "-o", path, *options, "--", f"draw-{api}", "open", *steps.split(), **more)
    return path


def totals(rig, path, *options, by="function"):
    spots = rig.json("hotspots", path, "--by", by, *options)["hotspots"]
    return {spot[by]: spot["total_percent"] for spot in spots}


@pytest.fixture(scope="module")
def mixed(machine):
    """300 ms each on the main thread in update_world, and on the loader in inflate_textures."""
    with Rig(machine) as rig:
        rig.start_bus()
        rig.start_daemon("[Detect]\nAuto=no\n")
        path = profile(rig, "blind work=1000 plant=lock stall=60 every=60 play=300")
        rig.stop_daemon()
        yield path


@pytest.mark.parametrize("command", [
    "glmark2 -s 400x300 -b build:duration=1.5 -b shading:duration=1.5", "vkcube --c 1000"])
def test_real_programs_unwind_to_the_start_of_their_threads(manual, command):
    manual.cli("run", "--", *command.split())
    report = manual.json("report", "last")
    stacks = manual.folded(report["path"])
    cut = sum(count for stack, count in stacks.items() if ";[unknown callers];" in stack)

    assert sum(stacks.values()) == report["samples"] > 100
    assert report["whole_stacks_percent"] == pytest.approx(100 - 100 * cut / report["samples"])
    assert report["whole_stacks_percent"] >= 95
    assert any(stack.startswith("llvmpipe-") and stack.endswith(";[generated code]")
               for stack in stacks)


def test_hot_spots_by_function_module_and_thread(manual, mixed):
    functions = totals(manual, mixed)
    assert functions["update_world"] > 20 and functions["inflate_textures"] > 20
    assert totals(manual, mixed, by="module")["draw-glx"] > 80
    assert totals(manual, mixed, by="thread")["asset-loader"] >= functions["load_assets"] > 20
    assert "update_world" not in totals(manual, mixed, "--thread", "ASSET*")

    report = manual.json("report", mixed)
    assert {"update_world", "inflate_textures"} <= {s["function"] for s in report["hotspots"][:5]}
    assert "%  inflate_textures in draw-glx\n" in manual.cli("report", mixed)
    assert len(manual.cli("hotspots", mixed, "-n", 3).splitlines()) == 5


def test_the_trees_go_from_the_thread_down_and_from_the_function_up(manual, mixed):
    def heaviest(node):
        return [node.get("function") or node["thread"],
                *(heaviest(node["children"][0]) if node["children"] else [])]

    down, = (heaviest(root) for root in manual.json("hotspots", mixed, "--top-down")["tree"]
             if root["thread"] == "asset-loader")
    up, = (heaviest(root) for root in manual.json("hotspots", mixed, "--bottom-up")["tree"]
           if root["function"] == "inflate_textures")
    assert down[2:5] == ["start_thread", "load_assets", "inflate_textures"]
    assert up == down[4:0:-1]
    assert "%     load_assets in draw-glx\n" in manual.cli("hotspots", mixed, "--top-down")


def test_one_frame_a_range_and_slow_frames_against_normal_ones(manual, mixed):
    stutter, = (each for each in manual.json("report", mixed)["stutters"] if each["frame"] == 119)
    frame = totals(manual, mixed, "--frame", 119)
    assert frame["inflate_textures"] > 50
    assert frame == totals(manual, mixed, "--from", stutter["start_s"], "--to",
                           stutter["start_s"] + stutter["duration_ms"] / 1000)
    assert manual.cli("hotspots", mixed, "--frame", 119).startswith(stutter["message"])

    view = manual.json("hotspots", mixed, "--slow")
    first = view["hotspots"][0]
    assert view["slow_frames"] >= 5 and view["slow_frames"] + view["normal_frames"] == 299
    assert (first["function"], first["per_normal_frame"]) == ("inflate_textures", 0)
    assert first["per_slow_frame"] * view["slow_frames"] == pytest.approx(
        view["total"] * first["self_percent"] / 100, 1e-4)


def test_an_empty_view_says_why(manual, mixed):
    result = manual.try_cli("hotspots", mixed, "--from", 1000)
    assert (result.returncode, result.stdout) == (0, "") and "[NO_SAMPLES]" in result.stderr
    assert "300, of 300" in manual.refusal("NO_SUCH_FRAME", "hotspots", mixed, "--frame", 300)
    assert "--counters cycles" in manual.refusal("NO_SAMPLES", "hotspots", mixed, "--counter",
                                                 "cycles")
    for wrong in ("--by file", "--frame 3 --slow", "--from 2 --to 1", "--from 1,5", "--frame -1",
                  "--top-down --bottom-up", "--counter heat"):
        assert manual.try_cli("hotspots", mixed, *wrong.split()).returncode == 2


def test_auto_detect_samples_late_frames_only(rig):
    program = rig.draw("glx", "open work=3000 plant=cpu every=100 play=500").finish()
    report = rig.report(program)
    functions = totals(rig, report["path"])
    assert len(planted(program)) == 5
    assert functions["find_paths"] > functions.get("update_world", 0), "it has 200 ms of 1,700"
    assert " samples of late frames" in rig.cli("hotspots", report["path"])


def test_attach_profiles_threads_that_were_running_already(manual):
    program = manual.draw("glx", "open renderer work=3000 wait play=200").reach_wait()
    manual.cli("attach", program.pid, "--background")
    assert totals(manual, manual.report(program.resume().finish())["path"])["do_jobs"] > 30


def test_a_counter_is_sampled_or_said_to_be_missing(manual):
    path = profile(manual, "plant=fault stall=100 play=150", "--counters", "page-faults, Cycles")
    assert totals(manual, path, "--counter", "page-faults")["touch_textures"] > 30

    if any(Path("/sys/bus/event_source/devices").glob("cpu*")):
        assert totals(manual, path, "--counter", "cycles")
        change(path, "UPDATE counters SET available = 0 WHERE name = 'cycles'")
    assert "COUNTER_UNAVAILABLE" in notes(manual.json("report", path))
    assert "cycles" in manual.refusal("COUNTER_UNAVAILABLE", "hotspots", path, "--counter",
                                      "cycles")
    assert manual.try_cli("run", "--counters", "heat", "true").returncode == 2


def test_libraries_that_come_and_go_have_their_own_names(manual):
    """The loader puts each where the one before was."""
    plugin, directory = manual.bin / "libplugin.so", manual.directory
    shutil.copy(plugin, directory / "first.so")
    for arguments in (["--strip-all", plugin, "bare.so"], ["--only-keep-debug", plugin, "x.debug"],
                      ["--strip-all", "--add-gnu-debuglink=x.debug", plugin, "linked.so"]):
        subprocess.run(["objcopy", *arguments], cwd=directory, check=True)
    path = profile(manual, "plant=plugin stall=150 " + " ".join(
        f"code={directory}/{name}.so play=30" for name in ("first", "bare", "linked")))

    names = {}
    for spot in manual.json("hotspots", path)["hotspots"]:
        if spot["total_percent"] > 10:
            names.setdefault(spot["module"], set()).add(spot["function"])
    assert names["first.so"] >= {"game::World<float>::tick", "physics::solver::step",
                                 "audio::mixer::mix"}
    assert names["linked.so"] == names["first.so"]
    assert sum(name.startswith("bare.so+0x") for name in names["bare.so"]) == 3


@pytest.mark.parametrize("owner, name", [
    ("", "[generated code]"), ("0", "Script.update <hot>"), ("65534", "[generated code]")])
def test_generated_code_is_named_by_a_perf_map_of_its_own_user(manual, owner, name):
    path = profile(manual, f"blind code={manual.bin}/libplugin.so plant=plugin stall=200 play=60",
                   env={"GENERATE": owner})
    Path(f"/tmp/perf-{manual.json('report', path)['pid']}.map").unlink(missing_ok=True)
    stacks = manual.folded(path)
    assert max(stacks, key=stacks.get).startswith("draw-glx;_start;")
    assert max(stacks, key=stacks.get).endswith(f";run_plugin;plugin_stall;{name}")


def test_names_stay_text_in_the_folded_format(manual, mixed):
    mixed = shutil.copy(mixed, manual.directory)
    change(mixed, "UPDATE functions SET name = '[u8; 4]' || char(10, 27) "
                  "WHERE name = 'load_assets'")
    assert any(";[u8: 4]\\n\\x1b;inflate_textures" in stack for stack in manual.folded(mixed))
    lines = manual.cli("export", mixed, "--format", "folded", "--json").splitlines()
    assert any("[u8; 4]\\n\\x1b" in json.loads(line)["callers_first"] for line in lines)
