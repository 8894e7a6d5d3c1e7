"""gfxmon-panel on captures with compute calls."""
import re

from desktop import await_gone, open_window
from rig import change, until

STEPS = "open spin=20 write=1000 threads=5 twin spin=5 fail=2 leak close"


def record(rig, steps=STEPS, script=""):
    path = rig.directory / "compute.gfxmon"
    rig.cli("run", "-o", path, "--", "compute-opencl", *steps.split())
    change(path, script)
    return path


def open_view(desktop, rig, capture, keys):
    open_window(desktop, rig, capture)
    desktop.run("xdotool", "mousemove", 1279, 899)
    desktop.find(r"\d+ launch(es)? in .*")
    desktop.keys(keys)


def await_code(desktop, pattern):
    return until(lambda: re.fullmatch(pattern, desktop.find("Code of the kernel").text, re.S),
                 pattern)[0]


def choose(desktop, name, *keys):
    desktop.find(name, "button").press()
    until(lambda: any(node.has("focused") for node, role, _ in desktop.widgets("gfxmon-panel")
                      if role == "list item"), "the choices")
    desktop.keys(*keys, "Return")


def test_the_summary_has_the_advice_first_and_the_reports_tables(desktop, manual):
    capture = record(manual, script="UPDATE kernels SET name = '<b>&k' WHERE name = 'scale'")
    open_window(desktop, manual, capture)
    desktop.find("35 launches in .*")
    desktop.find("Local memory")

    texts, report = desktop.texts(), manual.cli("report", capture)
    assert texts.index("Advice") < texts.index("Kernels") and "<b>&k" in texts
    advice = re.findall(r"^  (.*) \[[a-z-]+\]$", report, re.M)
    assert advice and set(advice) <= set(texts)
    rows = re.findall(r"^  .*", report[report.index("\nKernels\n"):report.index("\nAdvice")], re.M)
    assert {cell for row in rows if not row.isupper()
            for cell in re.split(" {2,}", row.strip())} <= set(texts)

    controls = [name for _, role, name in desktop.widgets("gfxmon-panel")
                if re.fullmatch(".*button|tab|text.*|search.*|combo box", role)]
    assert [name for name in controls if re.match("Gtk|Adw|_|$", name)] == []
    table = desktop.find("Table: Longest calls")
    until(lambda: table.has("focused") or desktop.keys("Tab"), "the last table's turn")

    desktop.keys("Escape")
    desktop.find(".*, 35 launches, opencl")


def test_the_trace_is_searched_and_filtered(desktop, manual):
    capture = record(manual)
    total = len(manual.cli("trace", capture).splitlines()) - 1
    open_view(desktop, manual, capture, "alt+3")
    desktop.find(f"{total} calls")

    for toggle, count in (("Failures", "2 calls"), ("Transfers", "3 calls"),
                          ("Failures", "1 call"), ("Kernels", "36 calls"),
                          ("Transfers", "35 calls"), ("Kernels", f"{total} calls")):
        desktop.press(toggle)
        desktop.find(count)

    desktop.keys("ctrl+f")
    desktop.type("invalid_w.*size")
    desktop.find("2 calls")
    desktop.find(r"clEnqueueNDRangeKernel\(.* = CL_INVALID_WORK_GROUP_SIZE.*")
    desktop.press("Match case")
    desktop.find("The capture has no compute call that matches.*")
    desktop.keys("ctrl+f", "ctrl+a")
    desktop.type("<b>(")
    desktop.find(r'This is not a valid regular expression: "<b>\(".*')


def test_the_timeline_tells_an_upper_bound_from_a_device_time(desktop, manual):
    capture = record(manual, "open spin=3 fail=1")
    open_view(desktop, manual, capture, "alt+2")
    desktop.find(r"3 commands in view; the longest, spin took .* on the device, in queue \d+")
    desktop.find("Red calls failed. A filled command is a time on the device.")

    change(capture, "UPDATE timings SET timing = 'upper-bound'; UPDATE calls SET end_ns = NULL")
    manual.start("gfxmon-panel", capture).finish()
    await_gone(desktop, ".* on the device, in queue .*")
    desktop.press("Timeline")
    desktop.find(r"3 commands in view; the longest, spin took at most .* \(an upper bound\), .*")
    desktop.find(r"\d+ calls in view; the longest, cl\w+ was not seen to return on thread .*")
    desktop.find(".*A hollow command .* is an upper bound.*")


def test_a_million_calls_are_zoomed_and_their_trace_is_cut_short(desktop, manual):
    """The calls take 1 µs of every 4, but for one of 3 µs in the middle."""
    open_view(desktop, manual, record(manual, "open scale=1", """
        DELETE FROM commands; DELETE FROM timings; DELETE FROM calls;
        WITH RECURSIVE times(i, ns) AS (SELECT 0, value FROM info WHERE key = 'start_ns'
            UNION ALL SELECT i + 1, ns + 4000 FROM times WHERE i < 999999)
        INSERT INTO calls (function, tid, start_ns, end_ns, blocking, failed, arguments)
            SELECT (SELECT id FROM api_functions WHERE name = 'clFinish'), 7, ns,
                   ns + iif(i = 500000, 3000, 1000), 0, 0, '' FROM times"""), "alt+2")
    longest = r"the longest, clFinish took 3.00 µs on thread \(7\)"
    desktop.find(f"1000000 calls in view; {longest}")
    desktop.keys(*["plus"] * 20)
    desktop.find(f"[23] calls in view; {longest}")

    desktop.keys("alt+3")
    desktop.find("The first 5000 calls. There are more.*")


def test_the_code_is_that_of_the_command_line_and_is_copied(desktop, manual):
    capture = record(manual, "open spin=20 scale=1")
    open_view(desktop, manual, capture, "alt+4")
    source = await_code(desktop, ".*kernel void spin.*")
    assert source == manual.cli("kernel", capture, "spin", "--source")
    desktop.press("Copy code")
    until(lambda: desktop.run("xclip", "-o", "-selection", "clipboard", check=False) == source,
          "the clipboard")

    desktop.press("IR")
    await_code(desktop, "; Compiled by clang for cpu .*define .*@spin.*")
    desktop.press("Assembly")
    await_code(desktop, r"(?!; Compiled).*\bret\b.*")
    choose(desktop, "Target", "Down")
    await_code(desktop, "; Compiled by clang for gfx906 .*spin.*s_endpgm.*")
    choose(desktop, "Kernel", "Down")
    await_code(desktop, "; Compiled by clang for gfx906 .*scale.*s_endpgm.*")

    # The window still hears of its own children, after the compiler.
    desktop.keys("ctrl+6")
    desktop.find("Distribution")


def test_code_that_does_not_compile_shows_the_compilers_messages(desktop, manual):
    capture = record(manual, "open spin=1", """
        UPDATE sources SET text = 'kernel void spin() { nonsense; }'; DELETE FROM listings""")
    open_view(desktop, manual, capture, "alt+4")
    desktop.press("IR")
    await_code(desktop, ".*undeclared identifier 'nonsense'.*")
    desktop.find("COMPILE_FAILED")
    desktop.press("Assembly")
    desktop.find("The capture does not have this code of the kernel: the machine code of spin.*")


def test_auto_detect_shows_launches_and_says_why_there_are_no_calls(desktop, rig):
    program = rig.start("compute-opencl", "open", "wait", "scale=7", "wait").reach_wait()
    open_window(desktop, rig)
    desktop.find("Waiting for its first frame or launch.")
    rig.cli("list")
    program.step()
    desktop.find(f"opencl, pid {program.pid}, 7 launches")
    assert "Not drawing" not in desktop.texts()

    desktop.press("Report on compute-opencl")
    desktop.find(r"\d+ launches in .* so far, .*")
    desktop.keys("alt+2")
    desktop.find("NO_CALLS")
    desktop.keys("alt+3")
    desktop.find("The capture has no compute call.*Auto-detect keeps totals only.*")
    desktop.keys("alt+4")
    desktop.find("The capture does not have this code of the kernel: the source of .*")


def test_a_capture_of_frames_has_no_further_views(desktop, manual):
    open_view(desktop, manual, record(manual, "open spin=1"), "alt+3")
    desktop.find(r"\d+ calls")
    manual.cli("run", "draw-glx", "open", "frames=40")
    manual.start("gfxmon-panel", "last").finish()
    desktop.find("40 frames in .*")
    desktop.find("Graph of frame times")
    assert not {"Summary", "Trace", "Advice"} & set(desktop.texts())
