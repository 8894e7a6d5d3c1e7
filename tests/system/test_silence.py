"""Drawing that has no present to count gets its true reason, wherever a user would look for it."""
import json

import pytest

from rig import assert_whole, changed_code, counts, notes, until

# This draws to a window through SDL without any driver, until a line comes.
SDL = """
import ctypes, select, sys
sdl = ctypes.CDLL("libSDL2-2.0.so.0")
sdl.SDL_CreateWindow.restype = sdl.SDL_CreateRenderer.restype = ctypes.c_void_p
window = ctypes.c_void_p(sdl.SDL_CreateWindow(b"game", 0, 0, 64, 48, 0))
renderer = ctypes.c_void_p(sdl.SDL_CreateRenderer(window, -1, 0))
print("waiting", flush=True)
while renderer and not select.select([sys.stdin], [], [], 0.005)[0]:
    sdl.SDL_RenderPresent(renderer)
"""
SOFTWARE = {"SDL_VIDEODRIVER": "x11", "SDL_RENDER_DRIVER": "software",
            "SDL_FRAMEBUFFER_ACCELERATION": "0"}

REMAPPED = "dlopen=libGLX.so.0 copy-code open frames=40"
WAYS = [("FRONT_BUFFER", "front open wait pace=2000 frames=1000000"),
        ("OSMESA_ONLY", "dlopen=libOSMesa.so.8 wait wait")]


def doctors_codes(rig, program):
    checks = json.loads(rig.try_cli("doctor", "--json", program.pid).stdout)
    return [check.get("code") for check in checks]


def end_once_explained(rig, program, code):
    until(lambda: code in doctors_codes(rig, program), code)
    program.kill()
    program.wait()


@pytest.mark.parametrize("code, steps", WAYS)
def test_auto_detect_logs_the_reason_and_keeps_no_capture(rig, code, steps):
    program = rig.draw("glx", steps).reach_wait().resume()
    rig.await_code(program.pid, "ATTACHED")
    end_once_explained(rig, program, code)
    assert rig.json("list") == []
    assert sorted(rig.codes(program.pid)) == ["ATTACHED", code, "PROGRAM_ENDED"]


@pytest.mark.parametrize("code, steps", WAYS)
def test_the_report_of_an_attach_has_the_reason_and_no_other(manual, code, steps):
    program = manual.draw("glx", steps).reach_wait().resume()
    manual.cli("attach", program.pid, "--background")
    end_once_explained(manual, program, code)
    assert notes(manual.report(program)) == [code]
    assert {"NO_FRAMES", "NO_GRAPHICS"} & set(manual.codes(program.pid)) == set()


@pytest.mark.alone
@pytest.mark.parametrize("code, steps", [("FRONT_BUFFER", "front open pace=5000 frames=300"),
                                         ("OSMESA_ONLY", "dlopen=libOSMesa.so.8 nap=500"),
                                         ("CODE_REMAPPED", f"{REMAPPED} nap=500")])
def test_the_report_of_a_run_has_the_reason_and_no_other(manual, code, steps):
    assert notes(manual.json("run", "draw-glx", *steps.split())) == [code]


def test_remapped_code_is_named_by_attach_and_doctor(manual):
    program = manual.draw("glx", f"{REMAPPED} wait").reach_wait()
    assert "libGLX.so" in manual.refusal("CODE_REMAPPED", "attach", program.pid)
    assert "CODE_REMAPPED" in doctors_codes(manual, program)


def test_sdls_software_renderer_is_recognised_by_an_attach(manual):
    program = manual.start("python3", "-c", SDL, env=SOFTWARE).reach_wait()
    assert "SDL's software" in manual.try_cli("attach", program.pid, "--background").stderr
    end_once_explained(manual, program, "CPU_DRAWING")
    assert notes(manual.report(program)) == ["CPU_DRAWING"]


def test_a_program_that_only_loads_is_blamed_for_nothing_and_loses_the_extra_probes(rig):
    program = rig.draw("glx", "open wait frames=40 wait").reach_wait()
    until(lambda: "libXext" in changed_code(program.pid), "the probes on pictures")
    assert "NEVER_PRESENTS" in doctors_codes(rig, program)
    program.step()
    until(lambda: changed_code(program.pid) == {"libGLX", "libGLX_mesa"}, "those probes to go")
    report = rig.report(program.resume().finish())
    assert_whole(report, ("glx", 40))
    assert notes(report) == []


def test_osmesa_beside_another_driver_hides_no_frame(rig):
    report = rig.report(rig.draw("glx", "dlopen=libOSMesa.so.8 open frames=40").finish())
    assert (counts(report), notes(report)) == ([("glx", 40)], [])
