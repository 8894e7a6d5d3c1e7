"""`gfxmon symbolize` on made-up captures of real builds."""
import fcntl
import json
import os
import random
import re
import shutil

import pytest

from rig import SOURCE, change, some
from shipped import Build, Stripped, names_in, query, run, stacks_in
from synthetic import Capture, runs

BUILD, ERODE = "world::Terrain::build", "world::Terrain::erode"
DEEPEST = ("main", BUILD, ERODE, "mix")
TABLES = "SELECT * FROM stacks JOIN functions ON functions.id = function"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return Build(tmp_path_factory.mktemp("builds") / "first")


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    return Build(tmp_path_factory.mktemp("builds") / "second", variant=2)


@pytest.fixture
def capture(save, build):
    return save(Stripped(build))


def symbolize(gfxmon, capture, *folders, status=0):
    """Gives what became of the first module."""
    result = gfxmon.try_cli("symbolize", "--json", capture,
                            *(word for folder in folders for word in ("--symbols", folder)))
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)["modules"][0]


def with_fault(injection):
    """The leak checker does not work under strace."""
    return {"env": {"ASAN_OPTIONS": "detect_leaks=0"},
            "prefix": ["strace", "-f", "-o", "/dev/null", "-e", f"inject={injection}"]}


def problem(module):
    return module["reason"]["code"], module["reason"]["message"]


@pytest.mark.parametrize("compiler, flags", [
    ("g++", []), ("g++", ["-gdwarf-4", "-no-pie", "-gz"]), ("g++", ["-flto"]),
    ("g++", ["-gsplit-dwarf"]), ("clang++-15", [])])
def test_every_address_gets_the_calls_and_lines_that_llvm_finds(gfxmon, save, compiler, flags):
    build = Build(gfxmon.directory / "build", *flags, compiler=compiler)
    stripped = Stripped(build)
    capture = save(stripped)
    module = symbolize(gfxmon, capture, build.folder)
    assert (module["named"], module["functions"], module["lines"], module["reason"]) == \
        (3, 3, True, None)

    for (name, address), stack in some(zip(stripped.addresses, stacks_in(capture), strict=True)):
        assert stack[1][0] == name
        assert [call[1:] for call in stack[1:]] == build.places[address], hex(address)
    assert DEEPEST in names_in(capture)
    assert any(re.fullmatch(r"main::.+::operator\(\)", names[-1]) for names in names_in(capture))


@pytest.mark.parametrize("place", [".build-id/{0:.2}/rest.debug", "a/b/c/any name"])
def test_a_debug_file_is_found_by_its_id_among_other_files(gfxmon, capture, build, other, place):
    store = gfxmon.directory / "store"
    wanted = build.copy(store / place.format(build.id), "--only-keep-debug",
                        "--compress-debug-sections")
    other.copy(store / "game.debug")
    build.copy(store / "game", "--strip-all")
    build.copy(store / "game.sym", "--strip-debug")
    os.mkfifo(store / "pipe")
    (store / "loop").symlink_to(store)
    assert symbolize(gfxmon, capture, other.folder, store)["debug_file"] == str(wanted)
    assert DEEPEST in names_in(capture)


def test_the_report_has_the_names_and_drops_its_hint(gfxmon, capture, build):
    for command in ("report", "hotspots"):
        assert "game has only addresses; `gfxmon symbolize " in gfxmon.cli(command, capture)
    assert re.search(rf"game +3 of 3 +\d+ +yes +{build.path}\n",
                     gfxmon.cli("symbolize", capture, "--symbols", build.path))
    for command in ("report", "hotspots"):
        text = gfxmon.cli(command, capture)
        assert "mix" in text and "symbolize" not in text


def test_addresses_that_call_nothing_get_the_hint_too(gfxmon, save, build):
    capture = save(Stripped(build).change("UPDATE functions SET name = 'main' WHERE id = 1"))
    assert "game has only addresses" in gfxmon.cli("report", capture)


def test_a_launcher_that_only_waits_gets_no_hint(gfxmon, save, build):
    stripped = Stripped(build).change("UPDATE functions SET name = 'named' || id")
    launcher = stripped.insert("functions", name="java+0x1", module="java", role="own")
    stripped.insert("stacks", function=launcher)
    assert "symbolize" not in gfxmon.cli("report", save(stripped))


def test_a_file_that_is_given_by_itself_can_have_any_name(gfxmon, capture, build):
    file = build.copy(gfxmon.directory / "symbols.o", "--only-keep-debug")
    assert symbolize(gfxmon, capture, file)["debug_file"] == str(file)


def test_the_folders_of_the_source_stay_out_of_the_capture(gfxmon, save):
    """With these flags, Clang has the place of a lambda in the names of templates that take it."""
    build = Build(gfxmon.directory / "build", "-gline-tables-only", compiler="clang++-15")
    capture = save(Stripped(build))
    symbolize(gfxmon, capture, build.path)
    assert any(re.fullmatch(r"once<\(lambda at shipped.cc:\d+:\d+\)>", names[-1])
               for names in names_in(capture))
    assert b"workloads" not in capture.read_bytes()


def test_a_file_of_another_build_is_not_used_and_both_ids_are_named(gfxmon, save, build, other):
    almost = build.id[:-1] + "01"[build.id[-1] == "0"]
    for recorded, given in ((build.id, other), (almost, build)):
        capture = save(Stripped(build).change(f"UPDATE modules SET build_id = '{recorded}'"))
        before = capture.read_bytes()
        code, message = problem(symbolize(gfxmon, capture, given.folder, status=1))
        assert code == "DEBUG_FILE_OF_OTHER_BUILD" and recorded in message and given.id in message
        assert capture.read_bytes() == before


def test_a_module_that_stays_without_names_has_a_reason(gfxmon, save, capture, build):
    assert problem(symbolize(gfxmon, capture, status=1))[0] == "NO_DEBUG_FILE"
    assert "is stripped" in problem(symbolize(
        gfxmon, capture, build.copy(gfxmon.directory / "game", "--strip-all"), status=1))[1]
    without_id = save(Stripped(build).change("UPDATE modules SET build_id = NULL"))
    assert problem(symbolize(gfxmon, without_id, build.folder, status=1))[0] == "NO_BUILD_ID"
    gfxmon.refusal("SYMBOLS_UNREADABLE", "symbolize", capture, "--symbols", "missing")
    gfxmon.refusal("DEBUGINFOD_UNAVAILABLE", "symbolize", capture, "--debuginfod",
                   env={"DEBUGINFOD_URLS": ""})
    assert "no stacks" in gfxmon.refusal("NO_ADDRESSES", "symbolize", save(Capture([10] * 9)))
    old = shutil.copy(SOURCE / "tests/fixtures/format-1-game.gfxmon", gfxmon.directory)
    assert "has format 1" in gfxmon.refusal("NO_ADDRESSES", "symbolize", old)


def test_a_capture_of_format_1_gets_no_hint(gfxmon):
    old = shutil.copy(SOURCE / "tests/fixtures/format-1-job.gfxmon", gfxmon.directory)
    text = gfxmon.cli("hotspots", old)
    assert "+0x" in text and "symbolize" not in text


def test_a_file_is_not_called_wrong_where_it_was_not_meant(gfxmon, save, build, other):
    stripped = Stripped(build)
    plugin = stripped.insert("modules", file="plugin.so", format="elf", build_id="ab" * 20)
    stripped.insert("stacks", function=1, module=plugin, address=1)
    capture = save(stripped)
    result = gfxmon.try_cli("symbolize", "--json", capture, "--symbols", other.path)
    assert [problem(module)[0] for module in json.loads(result.stdout)["modules"]] == \
        ["DEBUG_FILE_OF_OTHER_BUILD", "NO_DEBUG_FILE"]

    releases = [each.copy(gfxmon.directory / each.id / "game", "--strip-all")
                for each in (other, build)]
    assert "is stripped" in problem(symbolize(gfxmon, capture, *releases, status=1))[1]


def test_the_order_and_number_of_runs_do_not_matter(gfxmon, save, capture, build):
    symbols_only = build.copy(gfxmon.directory / "game.sym", "--strip-debug")
    once = save(Stripped(build))
    symbolize(gfxmon, once, build.path)

    assert not symbolize(gfxmon, capture, symbols_only)["lines"]
    assert names_in(capture) == {("main", name) for name in build.functions}
    symbolize(gfxmon, capture, build.path)
    assert query(capture, TABLES) == query(once, TABLES)

    before = capture.read_bytes()
    for folders in ([build.path], [symbols_only], []):
        assert symbolize(gfxmon, capture, *folders)["reason"] is None
        assert capture.read_bytes() == before


def test_every_column_that_refers_to_a_stack_follows(gfxmon, save, build):
    stripped = Stripped(build)
    columns = some(stripped.database.execute(
        "SELECT name, \"from\" FROM sqlite_schema, pragma_foreign_key_list(name) "
        "WHERE \"table\" = 'stacks' AND name NOT IN ('stacks', 'samples')"))
    for table, column in columns:
        required = stripped.database.execute(
            "SELECT name, iif(type = 'TEXT', 'x', 1) FROM pragma_table_info(?) WHERE \"notnull\"",
            (table,))
        stripped.insert(table, **{**dict(required),
                                  column: stripped.value("SELECT max(id) FROM stacks")})
    capture = save(stripped)
    symbolize(gfxmon, capture, build.path)

    for table, column in columns:
        assert [stack for stack in stacks_in(capture, table, column) if stack] == \
            stacks_in(capture)[-1:]
    assert query(capture, "SELECT max(id) - count(*), total(caller >= id) FROM stacks") == [(0, 0)]


def test_roles_follow_the_new_names(gfxmon, save, capture, build):
    symbolize(gfxmon, capture, build.path)
    roles = dict(query(capture, "SELECT name, role FROM functions"))
    assert [roles[name] for name in (BUILD, "mix", "std::mutex::lock", "__gthread_mutex_lock")] == \
        ["own", "own", "system", "system"]

    driver = save(Stripped(build, "driver").change(
        f"UPDATE functions SET role = 'compiler' WHERE name = 'game+{build.functions[BUILD]:#x}';"
        "UPDATE functions SET role = 'compiler', name = 'vkCreateShaderModule' WHERE id = 1;"))
    symbolize(gfxmon, driver, build.path)
    roles = dict(query(driver, "SELECT name, role FROM functions"))
    assert [roles[name] for name in ("vkCreateShaderModule", BUILD, "nir_optimize", "mix")] == \
        ["compiler", "compiler", "compiler", "driver"]


def test_a_call_without_an_address_gets_its_function(gfxmon, save, build):
    capture = save(Stripped(build).change("UPDATE stacks SET address = NULL WHERE id > 1"))
    symbolize(gfxmon, capture, build.path)
    assert {stack[-1] for stack in stacks_in(capture)} == \
        {(name, None, None) for name in build.functions}


def test_a_function_without_a_size_and_a_stub_of_the_linker_get_names(gfxmon, save, build):
    starts = {name: int(start, 16) for start, name in re.findall(
        r"(\w+) <(spin_pause|pthread_mutex_lock@plt)>:", run("objdump", "-d", build.path))}
    stripped = Stripped(build).change("DELETE FROM samples")
    for start in starts.values():
        function = stripped.insert("functions", name=f"game+{start:#x}", module="game", role="own")
        stripped.sample(stripped.insert("stacks", function=function, module=1, address=start + 2))
    capture = save(stripped)
    symbolize(gfxmon, capture, build.path)
    assert names_in(capture) == {("spin_pause",), ("[PLT stub]",)}


def test_inlined_calls_never_make_a_stack_too_deep_to_read(gfxmon, save, build):
    stripped = Stripped(build)
    stack, address = None, max(build.code[BUILD], key=lambda each: len(build.places[each]))
    for _ in range(500):
        stack = stripped.call(stack, BUILD, address)
    stripped.sample(stack)
    capture = save(stripped)
    symbolize(gfxmon, capture, build.path)
    assert len(stacks_in(capture)[-1]) == 512
    gfxmon.cli("report", capture)


def test_a_capture_from_before_inlined_calls_gets_them(gfxmon, capture, build):
    change(capture, "ALTER TABLE stacks DROP COLUMN inlined; DROP TABLE wait_samples")
    symbolize(gfxmon, capture, build.path)
    assert DEEPEST in names_in(capture)


def test_only_the_dwz_file_of_the_same_build_is_used(gfxmon, save, capture, build, other):
    def compress(folder, *builds):
        files = [each.copy(folder / f"{number}.debug", "--only-keep-debug")
                 for number, each in enumerate(builds)]
        run("dwz", "-m", folder / "common", "-M", gfxmon.directory / "named", *files)
        return files[0], folder / "common"

    debug_file, common = compress(gfxmon.directory / "right", build, other)
    compress(gfxmon.directory / "wrong", other, other)[1].rename(gfxmon.directory / "named")
    code, message = problem(symbolize(gfxmon, capture, debug_file))
    assert code == "DEBUG_FILE_UNUSABLE" and "dwz" in message
    assert names_in(capture) == {("main", name) for name in build.functions}

    plain = save(Stripped(build))
    symbolize(gfxmon, plain, build.path)
    assert symbolize(gfxmon, capture, common.parent)["reason"] is None
    assert query(capture, TABLES) == query(plain, TABLES)


def test_a_damaged_debug_file_costs_only_its_names(gfxmon, capture, build):
    whole, fresh = build.path.read_bytes(), capture.read_bytes()
    sections = run("readelf", "-SW", build.path)
    start = int(re.search(r"\.debug_info +\w+ +\w+ (\w+)", sections)[1], 16)
    damaged, dice = gfxmon.directory / "game.debug", random.Random(1)
    for round in range(12):
        content = bytearray(whole[:len(whole) // 2] if round == 0 else whole)
        for _ in range(4 ** (round % 6)):
            content[dice.randrange(start, len(content))] = dice.randrange(256)
        damaged.write_bytes(content)
        capture.write_bytes(fresh)
        assert json.loads(gfxmon.try_cli("symbolize", "--json", capture, "--symbols",
                                         damaged).stdout)["modules"]
        assert len(stacks_in(capture)) == gfxmon.json("hotspots", capture)["samples"]

    damaged.write_bytes(whole[:start] + b"\xff" * 64 + whole[start + 64:])
    capture.write_bytes(fresh)
    assert symbolize(gfxmon, capture, damaged, build.path)["debug_file"] == str(build.path)


def test_a_capture_that_cannot_be_changed_stays_whole(gfxmon, capture, build):
    before, command = capture.read_bytes(), ("symbolize", capture, "--symbols", build.path)
    with open(capture) as recorder:
        fcntl.flock(recorder, fcntl.LOCK_EX)
        gfxmon.refusal("CAPTURE_IN_USE", *command)
    gfxmon.refusal("CAPTURE_UNCHANGED", *command, prefix=["prlimit", f"--fsize={len(before) - 1}"])
    assert "disk is full" in gfxmon.refusal("CAPTURE_UNCHANGED", *command,
                                            **with_fault("pwrite64:error=ENOSPC:when=2"))
    capture.chmod(0o444)
    gfxmon.refusal("CAPTURE_UNCHANGED", *command)
    assert capture.read_bytes() == before
    assert list(capture.parent.glob(f"{capture.name}?*")) == []


@pytest.mark.parametrize("call", ["sendfile", "pwrite64", "fsync", "rename"])
def test_a_run_that_is_killed_leaves_the_capture_as_it_was(gfxmon, capture, build, call):
    before, command = capture.read_bytes(), ("symbolize", capture, "--symbols", build.path)
    gfxmon.refusal("CAPTURE_UNCHANGED", *command, **with_fault(f"{call}:signal=KILL"))
    assert capture.read_bytes() == before
    gfxmon.cli(*command)
    assert DEEPEST in names_in(capture) and list(capture.parent.glob(f"{capture.name}?*")) == []


def test_an_interrupted_run_leaves_no_file_behind(gfxmon, capture, build):
    gfxmon.refusal("CAPTURE_UNCHANGED", "symbolize", capture, "--symbols", build.path,
                   **with_fault("fsync:signal=TERM"))
    assert list(capture.parent.glob(f"{capture.name}?*")) == []


def test_runs_at_the_same_time_wait_for_each_other(gfxmon, capture, build):
    both = [gfxmon.start("gfxmon", "symbolize", "--json", capture, "--symbols", build.path)
            for _ in range(2)]
    assert sorted(json.loads("".join(each.finish().lines))["changed"] for each in both) == \
        [False, True]


def test_a_listed_capture_keeps_its_place_and_renews_its_summary_and_history(gfxmon, save, build):
    stripped = Stripped(build, "driver", frames=12000).describe(via="auto")
    stripped.change("DELETE FROM samples; UPDATE frames SET time_ns = time_ns + 60000000 "
                    "WHERE rowid > 500").count_times(2).count_times(62, frame=500)
    compiling = stripped.call(stripped.main, "nir_optimize", build.functions["nir_optimize"])
    stripped.add_stall(500, runs(55, "main")).change(f"UPDATE samples SET stack = {compiling}")
    first = gfxmon.json("import", save(stripped))
    second = gfxmon.json("import", save(Capture([10] * 50, id="00000002", name="other")))
    gfxmon.cli("name", first["id"], "before")
    gfxmon.cli("pin", first["id"])
    os.chmod(first["path"], 0o640)
    listed, before = gfxmon.json("list"), os.stat(first["path"])

    def causes():
        return gfxmon.json("history", "game")[0]["stutters_by_cause"]

    assert "compile" not in causes()
    symbolize(gfxmon, "before", build.path)
    after = os.stat(first["path"])
    assert (after.st_mtime_ns, after.st_mode) == (before.st_mtime_ns, before.st_mode)
    assert gfxmon.json("list") == listed and gfxmon.json("report", "last")["id"] == second["id"]
    assert query(first["path"], "SELECT value FROM summary") == [(12001,)]
    assert causes() == {"compile": 1}
