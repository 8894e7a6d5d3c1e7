"""Others who change the same functions: hooks and debuggers."""
import pytest

from rig import changed_code, counts


def hooked(rig, api, steps):
    return rig.draw(api, steps, env={"LD_LIBRARY_PATH": str(rig.bin)})


@pytest.mark.parametrize("api", ["glx", "egl"])
def test_a_hook_that_copies_a_probed_functions_first_bytes_does_no_harm(rig, api):
    program = hooked(rig, api, "open frames=30 wait hook wait frames=40 wait frames=5").reach_wait()
    assert changed_code(program.step().pid)
    assert "SwapBuffers" in rig.await_code(program.pid, "FUNCTION_HOOKED")["message"]
    rig.cli("detach", program.step().pid)
    assert counts(rig.report(program.resume().finish())) == [(api, 70)]


@pytest.mark.parametrize("api", ["glx", "egl"])
def test_a_function_that_is_hooked_already_is_probed_behind_the_hook(manual, api):
    program = hooked(manual, api, "open hook frames=3 wait frames=40").reach_wait()
    assert "[FUNCTION_HOOKED]" in manual.try_cli("attach", program.pid, "--background").stderr
    assert counts(manual.report(program.resume().finish())) == [(api, 40)]


def test_a_function_that_a_hook_has_replaced_gets_no_probe(manual):
    program = hooked(manual, "glx", "open hook=whole wait frames=40").reach_wait()
    assert "glXSwapBuffers" in manual.refusal("PROBE_CONFLICT", "attach", program.pid)
    program.resume().finish()


def test_a_hook_that_overwrites_the_probe_is_logged(rig):
    program = hooked(rig, "glx", "open frames=30 wait hook=whole wait frames=40").reach_wait()
    rig.await_code(program.step().pid, "PROBE_CONFLICT")
    report = rig.report(program.resume().finish())
    assert (report["frames"], report["end_code"]) == (30, "PROBE_CONFLICT")


@pytest.mark.parametrize("place", ["glXSwapBuffers", "*glXSwapBuffers"])
def test_gdb_breaks_and_steps_in_a_probed_function(rig, place):
    program = rig.draw("glx", "open frames=30 wait frames=20 wait frames=10").reach_wait()
    commands = [f"break {place}", "echo waiting\\n", "continue", "continue", "stepi 20", "continue",
                "delete", "detach"]
    gdb = rig.start("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-p", program.pid,
                    *(word for command in commands for word in ("-ex", command))).reach_wait()
    program.resume()
    assert sum(line.startswith("Thread 1 ") for line in gdb.finish().lines) == 3

    report = rig.report(program.reach_wait().resume().finish())
    assert counts(report) == [("glx", 60)] and "DEBUGGER_ATTACHED" in rig.codes(program.pid)
