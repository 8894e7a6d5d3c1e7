"""Reports and comparisons as pages, in Chromium."""
import json
import random
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
from pytest import approx
from selenium.webdriver import Keys

from rig import change, every, until
from studio import START, add_samples, copy, drawn_frames, page_of

pytest_plugins = ["studio"]

SECTIONS = ["Verdict", "Figures", "Frame times", "Distribution", "Pace and dips", "Stutters",
            "Flame graph", "Locks", "Compute and GPU", "Domains and tasks", "Machine", "Notes"]
HOSTILE = "</script><!--\"'><img src=x onerror=alert(1)>&lt;`a`"


def record(rig, program, steps):
    path = rig.directory / f"{program}.gfxmon"
    rig.profile("-o", path, program, *steps.split())
    return path


@pytest.fixture(scope="module")
def game(studio):
    return record(studio, "draw-egl", "open renderer plant=lock,sleep stall=60 every=40 play=250")


@pytest.fixture(scope="module")
def job(studio):
    return record(studio, "compute-opencl", "open spin=20 feed=3 old")


@pytest.fixture(scope="module")
def marker(studio):
    return record(studio, "marks", "frames=40 tasks=5 counters=5")


def test_a_real_game_has_its_verdict_figures_causes_and_machine(studio, browser, game):
    report = studio.json("report", game)
    surface, = report["surfaces"]
    browser.open(page_of(studio, game))
    assert browser.texts("h1") == ["draw-egl"] and browser.texts("h2") == SECTIONS

    # Without their names, several other programs count as one.
    browser.open(page_of(studio, game, "--with-names"))
    opening = report["opening"]
    lead, *rest = browser.texts("#verdict p")
    assert [lead, *browser.texts("#verdict dd")] == [
        opening["ran"], opening["cost"], opening["advice"].replace("`", "")]
    assert any("It draws on the CPU" in each for each in rest)

    figures = browser.facts("#figures")
    assert figures["Frames"] == "250"
    assert figures["0.1% low"] == "-\nnot enough frames (needs 1,000)"
    assert float(figures["Longest frame"].split()[0]) == approx(surface["frame_ms"]["max"], abs=0.5)

    assert browser.texts(".graph > .legend li")[:3] == ["Running", "Waiting for a CPU", "Blocked"]
    assert "Memory (MiB)" in browser.texts(".track .title")

    group = next(group for group in report["stutter_groups"]
                 if group["title"].endswith(f" in {group['function']}"))
    cause = f"#cause{report['stutter_groups'].index(group)}"
    assert browser.text(f"{cause} h3") == group["title"]
    assert group["developer_advice"] in browser.text("#stutters")
    assert f"Frame {group['worst_frame']} took " in browser.text(cause)
    assert group["function"] in browser.find(f"{cause} ol").get_attribute("textContent")
    # The other threads run so briefly that they may have no sample.
    assert {"thread asset-loader", "inflate_textures in draw-egl"} <= {*browser.texts(".boxes div")}

    machine = browser.facts("#machine")
    assert machine["Driver"].startswith("Mesa ") and machine["Capture"] == report["id"]
    assert machine["Kernel"] == subprocess.check_output(["uname", "-r"], text=True).strip()
    assert any(row[3].startswith(machine["Build"]) for row in browser.rows("#machine"))


def test_a_compute_job_has_its_kernels_transfers_calls_and_advice(studio, browser, job):
    browser.open(page_of(studio, job))
    assert browser.text(".lead").startswith("It made 23 kernel launches in ")
    first = studio.json("report", job)["kernels"][0]["name"]
    assert f"The kernel {first} cost the most: " in browser.text("#verdict")
    rows = browser.rows("#compute")
    assert ["spin", "20"] in (row[1:3] for row in rows)
    assert ["to-device", "3", "3.00 MiB"] in (row[:3] for row in rows)
    assert ["clEnqueueNDRangeKernel", "23"] in (row[:2] for row in rows)
    assert "clEnqueueBarrier is deprecated" in browser.text("#compute .remarks")
    assert browser.text("#frames p") == "The program computed, and presented no frame."


def test_what_a_program_marks_is_shown(studio, browser, marker):
    report = studio.json("report", marker)
    domain, = report["frame_domains"]
    browser.open(page_of(studio, marker))
    assert browser.text(".lead").startswith(f"Its frames of {domain['name']} took ")
    assert browser.text(".graph figcaption") == f"Frame domain {domain['name']}"
    assert browser.rows("#marked")[1][0].startswith(domain["hotspots"][0]["function"])
    for each in report["tasks"][0], report["marked_counters"][0]:
        assert any(name.startswith(each["name"]) for name in browser.facts("#marked"))

    browser.click(browser.find("#marked a"))
    assert browser.text(".tip").startswith(f"Frame {domain['longest'][0]['frame']}: ")


def test_each_empty_section_says_why(studio, browser, staged):
    browser.open(page_of(studio, copy(staged, "empty", [])))
    assert browser.text(".lead").startswith("It drew 1 frame in ")
    for section in "frames", "distribution", "stutters":
        assert "that takes two presents in a row" in browser.text(f"#{section} .empty")
    assert "There is no sample of a running thread" in browser.text("#flame .empty")
    assert "No call of OpenCL" in browser.text("#compute") and "ITT" in browser.text("#marked")
    assert not re.search(r"\b(nan|inf)\b", browser.text("body"), re.IGNORECASE)


def test_an_imported_log_says_what_it_cannot_have(studio, browser, staged):
    log = studio.directory / "old.csv"
    studio.cli("export", staged, "--format", "presentmon", "-o", log)
    studio.cli("import", log)
    browser.open(page_of(studio, "last"))
    assert "2 stutters lost 110 ms, and a log does not tell why." in browser.texts("#verdict dd")
    assert "made from a log" in browser.text("#flame") and "IMPORTED" in browser.text("#notes")
    assert browser.facts("#machine")["GPUs"] == "not known"
    assert "  Machine     not known\n" in studio.cli("report", "last")


def test_the_distribution_agrees_with_the_frames(studio, browser, staged):
    generator = random.Random(3)
    times = [round(generator.lognormvariate(2, 0.3), 3) for _ in range(5000)]
    browser.open(page_of(studio, copy(staged, "spread", times)))
    assert sum(int(row[1]) for row in browser.rows("#distribution")[1:]) == 5000
    drawn = browser.find("[data-times]").get_attribute("data-times").split()
    assert list(map(float, drawn)) == approx(sorted(times)[49:-1:50], rel=0.0003)


def test_lost_events_marks_and_the_gpu_are_told(studio, browser, staged):
    browser.open(page_of(studio, staged))
    assert "Events were lost: 7 of them." in browser.texts("#verdict p")
    assert "EVENTS_LOST\n\nFix: The gaps are marked" in browser.text("#notes")
    assert browser.facts("#frames") == {"At 4.000 s": "boss fight",
                                        "At 8.100 s, for 0.300 s": "events were lost"}
    assert browser.facts("#compute") == {"GPU": "Radeon", "GPU load": "60% on average, 80% at most"}

    assert browser.texts("text.mark", "textContent") == ["boss fight"]
    assert browser.hover(browser.find("path.mark"))[-1] == "Mark: boss fight"
    assert browser.hover(browser.find("path.gap")) == ["A gap of 0.300 s: events were lost"]


def test_the_flame_graph_tells_and_zooms(studio, browser, staged):
    def widths():
        whole = browser.box(browser.find(".boxes"))["width"]
        return {name: round(100 * browser.box(browser.named(".boxes div", name))["width"] / whole)
                for name in browser.texts(".boxes div")}

    browser.open(page_of(studio, staged))
    every = {"thread player": 100, "main in game": 100, "draw in game": 75, "shade in game": 60,
             "think in game": 25}
    assert widths() == every
    assert browser.hover(browser.named(".boxes div", "think in game")) == ["25.0%, 50 ms",
                                                                           "think in game"]
    browser.click(browser.named(".boxes div", "draw in game"))
    assert widths() == {"thread player": 100, "main in game": 100, "draw in game": 100,
                        "shade in game": 80}
    browser.press(Keys.ESCAPE)
    assert widths() == every
    browser.press(Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert widths() == {"thread player": 100, "main in game": 100, "think in game": 100}


def test_a_part_keeps_the_times_and_numbers_of_the_whole(studio, browser, staged):
    browser.open(page_of(studio, staged, "--from", 5, "--to", 7))
    assert "only from 5.000 s to 7.000 s" in browser.text("header")
    assert browser.text(".lead").endswith(" and 1 stutter.")
    assert " for 2.0 s, " in browser.text(".lead")
    assert browser.view() == (5, 7) and "boss fight" not in browser.text("body")
    assert browser.hover(browser.find("path.stutter"))[:2] == ["Frame 597: 80.00 ms", "At 6.000 s"]


def test_a_capture_with_too_much_of_all_stays_small_and_says_what_is_left_out(studio, browser,
                                                                              staged):
    generator = random.Random(2)
    path = copy(staged, "huge", (generator.uniform(40, 60) if i % 8 == 7 else 4.001
                                 for i in range(240_000)))
    add_samples(path, {tuple(f"std::vector<{'pair<é, b>, ' * 80}>::f{i // (40 - depth)}_{depth}"
                             for depth in range(40)): 1 for i in range(600)})
    change(path, f"""
        CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS
            (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT i FROM n;
        INSERT INTO moments SELECT {START} + i * 1e9, printf('%.60c', '"') FROM n;
        INSERT INTO surfaces SELECT i, 'egl', NULL FROM n WHERE i <= 100;
        INSERT INTO frames (surface, time_ns, tid) SELECT id, {START} + i * 1e6, 1
            FROM surfaces, n WHERE id > 1 AND i < 50;""")

    page = page_of(studio, path)
    assert page.stat().st_size < 2_000_000 and page.read_text().endswith("</html>\n")
    browser.open(page)
    text = browser.text("main")
    for words in ("Left out: 76 more surfaces", "the graphs of 96 more surfaces", "980 more marks",
                  "29980 more stutters", "shorter ones within their steps", "Only the first "):
        assert words in text
    assert float(re.search(r"Calls with under ([\d.]+)% ", text)[1]) > 0.05
    assert browser.texts(".boxes div")[1].endswith("…")
    longest = studio.json("report", path)["surfaces"][0]["frame_ms"]["max"]
    assert max(drawn_frames(browser).values()) == approx(longest, abs=0.002)


def rename_all(capture, name, text):
    path = copy(capture, name)
    columns = {"functions": "name module", "stacks": "file", "threads": "name", "kernels": "name",
               "names": "name", "api_functions": "name", "queues": "device", "programs": "options",
               "builds": "version", "moments": "text", "gpu_readings": "gpu", "gaps": "kind"}
    with closing(sqlite3.connect(path)) as database, database:
        for table, names in columns.items():
            for column in names.split():
                database.execute(f"UPDATE {table} SET {column} = ?", [text])
        database.execute("UPDATE surfaces SET domain = ? WHERE domain NOT NULL", [text])
        database.execute("UPDATE info SET value = ? WHERE key IN ('name', 'executable', "
                         "'machine.os', 'launcher.0')", [text])
    return path


@pytest.mark.parametrize("kind, places", [
    ("game", "#stutters #flame"), ("job", "#verdict #compute"), ("marker", "#frames #marked"),
    ("staged", "#frames #compute")])
def test_names_stay_text(studio, browser, request, kind, places):
    path = rename_all(request.getfixturevalue(kind), "hostile", HOSTILE)
    for words, command, selectors in (([path], "report", f"#machine {places}"),
                                      ([path, path], "compare", ".sides")):
        browser.open(page_of(studio, *words, command=command))
        assert browser.driver.title.startswith(HOSTILE) and browser.text("h1") == HOSTILE
        assert every(HOSTILE in browser.text(selector) for selector in selectors.split())
        assert browser.run("return [document.images.length, document.scripts.length]") == [0, 1]
        assert browser.text("footer").startswith("Made by gfxmon")
        if (kind, command) == ("staged", "report"):
            assert browser.hover(browser.find("path.mark"))[-1] == f"Mark: {HOSTILE}"


def test_the_policy_stops_a_script_or_a_request_that_got_into_the_page(studio, browser, staged):
    page = page_of(studio, staged)
    picture = page.with_name("picture.svg")
    picture.write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    browser.open(page)
    browser.run("document.body.append(Object.assign(document.createElement('script'), "
                "{text: 'document.title = 1'}), Object.assign(new Image(), {src: arguments[0]}))",
                picture.as_uri())
    until(lambda: browser.run("return document.images[0].complete"), "the picture")
    assert browser.run("return document.images[0].naturalWidth") == 0
    assert browser.driver.title != "1"
    assert sum("Content Security Policy" in each for each in browser.complaints()) == 2
    browser.requests()


@pytest.mark.parametrize("kind", ["game", "job", "marker", "staged"])
def test_homes_are_shortened_everywhere(studio, request, kind):
    path = rename_all(request.getfixturevalue(kind), "private", "/srv/zelda/a -I/home/ganon/b")
    for words in ["report", path], ["compare", path, path]:
        page = studio.cli(*words, "--html", "-", env={"HOME": "/srv/zelda"})
        assert "<h1>~/a -I~/b</h1>" in page and "zelda" not in page and "ganon" not in page


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


@pytest.mark.parametrize("theme, media, is_dark", [
    ("light", "screen", False), ("dark", "screen", True), ("dark", "print", False)])
def test_it_follows_the_theme_but_prints_on_white(studio, browser, staged, theme, media, is_dark):
    browser.open(page_of(studio, staged), theme, media=media)
    for selector in "body", ".card", ".boxes div:last-child":
        back, text = (brightness(browser.style(selector, name))
                      for name in ("backgroundColor", "color"))
        assert (text - back) * (1 if is_dark else -1) > 120
    assert bool(browser.texts("nav, button")) == (media == "screen")


@pytest.mark.parametrize("kind", ["game", "job"])
def test_it_fits_a_phone(studio, browser, request, kind):
    browser.open(page_of(studio, request.getfixturevalue(kind)), width=360)
    assert browser.run("return document.documentElement.scrollWidth") <= 360


def test_the_text_and_the_flame_graph_need_no_script(studio, browser, staged):
    page = page_of(studio, staged)
    parts = "#verdict, #figures, #stutters, #machine, #notes, table, .boxes div"
    browser.open(page)
    with_script = browser.texts(parts)
    browser.open(page, scripts=False)
    assert browser.texts(parts) == with_script and not browser.texts("svg", "textContent")
    assert "needs JavaScript" in browser.text(".graph")


def test_a_page_is_the_same_under_a_locale_with_a_decimal_comma(studio, game, staged):
    subprocess.check_call(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", studio.directory / "de"])
    german = {"LOCPATH": str(studio.directory), "LC_ALL": "de"}
    assert studio.start("locale", "decimal_point", env=german).finish().lines == [","]
    for words in ["report", game], ["compare", game, staged]:
        assert studio.cli(*words, "--html", "-", env=german) == studio.cli(*words, "--html", "-")


@pytest.fixture(scope="module")
def before_and_after(staged):
    paths = [copy(staged, name, (ms + i % 10 / 10 for i in range(2000)))
             for name, ms in (("before", 10), ("after", 13))]
    change(paths[1], "UPDATE info SET value = '9.9.9' WHERE key = 'machine.kernel'")
    return paths


def test_a_comparison_has_verdicts_a_chart_and_the_tables(studio, browser, before_and_after):
    before, after = before_and_after
    text = studio.cli("compare", before, after, before)
    browser.open(page_of(studio, before, after, before, command="compare"))
    assert browser.texts(".lead") == text.splitlines()[4:6]
    assert browser.text(".verdict.bad").startswith("B is slower than A: its average frame time")

    assert browser.texts("#tables h3") == ["Against A", "What differed", "Figures"]
    cells = [re.split(r"  +", line.strip()) for line in text.splitlines() if line.startswith("  ")]
    assert browser.rows("#tables") == cells and ["Kernel", "9.9.9"] in (row[::2] for row in cells)
    assert browser.texts("td.bad")[0] == "13.45 ms (+28.7%, worse)"

    first, second = (browser.box(browser.find(f"path.side{side}")) for side in (0, 1))
    assert second["bottom"] < first["top"]
    percent, *sides = browser.hover(browser.find("path.side0"))
    assert (percent, sides) == ("50% of the frames take at most",
                                ["A: 10.40 ms", "B: 13.40 ms", "C: 10.40 ms"])


def test_a_comparison_of_compute_jobs_says_why_it_has_no_chart(studio, browser, job):
    browser.open(page_of(studio, job, job, command="compare"))
    assert "kernel time" in browser.text(".lead") and "spin" in browser.text("#tables")
    assert browser.texts("#distribution p") == ["A has no frame times to draw.",
                                                "B has no frame times to draw."]


def test_the_gate_still_writes_its_page(studio, before_and_after, staged):
    page = studio.directory / "gate.html"
    for captures, status, words in ((before_and_after, 3, "B is slower than A"),
                                    (before_and_after[::-1], 0, "B is faster than A"),
                                    ([staged, staged], 1, "B has lost events")):
        result = studio.try_cli("compare", *captures, "--fail-if-slower", 5, "--html", page)
        assert result.returncode == status and words in page.read_text()


@pytest.mark.parametrize("command", ["report", "compare"])
def test_json_comes_beside_the_page_but_not_into_it(studio, staged, command):
    words = [command, staged] + [staged] * (command == "compare")
    page = studio.directory / "both.html"
    assert json.loads(studio.cli(*words, "--json", "--html", page)) == studio.json(*words)
    assert page.read_text() == studio.cli(*words, "--html", "-")

    result = studio.try_cli(*words, "--json", "--html", "-")
    assert (result.returncode, result.stdout) == (2, "") and "cannot share" in result.stderr


def test_a_page_that_cannot_be_made_is_refused_and_harms_no_file(studio, staged):
    page = page_of(studio, staged)
    kept = page.read_bytes(), staged.read_bytes()
    studio.refusal("NOT_A_CAPTURE", "report", page, "--html", page)
    for words in ["report", staged], ["compare", staged, staged]:
        studio.refusal("FILE_IN_THE_WAY", *words, "--html", staged)
        for name in studio.directory / "missing/page.html", "/dev/full":
            studio.refusal("FILE_UNWRITABLE", *words, "--html", name)
    assert (page.read_bytes(), staged.read_bytes()) == kept
