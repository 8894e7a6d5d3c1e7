"""Which programs auto-detect leaves alone: the ignore list, anti-cheat, desktop programs."""
import shutil
import signal
import time

import pytest

from rig import LIBRARIES, assert_whole, changed_code, counts, notes, until


def draw_as(rig, name, steps="open frames=40 wait", **options):
    return rig.draw_as(name, steps, **options).reach_wait()


def verdict(rig, program, **options):
    """Gives why the program is not watched, or None. Only a watched program has changed code."""
    code = rig.programs(**options)[program.pid]["code"]
    assert bool(changed_code(program.pid)) == (code is None)
    return code


@pytest.mark.parametrize("name, title", [
    ("gnome-shell", "desktop shells"), ("firefox-esr", "browsers"), ("steamwebhelper", "Steam's"),
    ("kodi.bin", "video players"), ("GalaxyClient Helper.exe", "stores"),
    (".kwin_wayland-wrapped", "display"), ("..gamescope-wrapped-wrapped", "display"),
    (".heroic-wrapped_", "stores"), ("sway-unwrapped", "display")])
def test_what_is_no_game_is_ignored_by_default(rig, name, title):
    program = draw_as(rig, name)
    assert verdict(rig, program) == "IGNORED" and rig.json("list") == []
    assert f"built-in list of {title}" in rig.log(program.pid)[0]["message"]


@pytest.mark.parametrize("name", ["Kodiak", "heroic-real-time", "itchy"])
def test_a_game_that_an_ignored_launcher_starts_is_recorded(rig, name):
    game = shutil.copy(rig.bin / "draw-glx", rig.directory / name)
    program = draw_as(rig, "heroic", f"open frames=40 wait exec {game} open frames=50",
                      env={"FLATPAK_ID": "com.heroicgameslauncher.hgl"})
    assert verdict(rig, program) == "IGNORED"
    assert_whole(rig.report(program.resume().finish()), ("glx", 50))


@pytest.mark.parametrize("name, code", [("Totem", None), ("steamwebhelper", "IGNORED")])
def test_a_steam_game_may_be_called_like_a_video_player(rig, name, code):
    folder = rig.directory / "steamapps/common/Totem"
    folder.mkdir(parents=True)
    game = shutil.copy(rig.bin / "draw-glx", folder / name)
    assert verdict(rig, rig.start(game, "open", "frames=40", "wait").reach_wait()) == code


def loading(rig, *names):
    """The steps that load a small library under each of these names."""
    return " ".join(f"dlopen={shutil.copy(LIBRARIES / 'libXau.so.6', rig.directory / name)}"
                    for name in names)


@pytest.mark.parametrize("libraries, words", [(["libwlroots-0.18.so"], "a compositor"),
                                              (["libmpv.so.2", "libQt6Quick.so.6"], "a video")])
def test_libraries_show_what_is_no_game_until_the_user_says_otherwise(rig, libraries, words):
    program = draw_as(rig, "novel", f"{loading(rig, *libraries)} open frames=40 wait")
    assert verdict(rig, program) == "IGNORED"
    assert words in rig.try_cli("doctor", program.pid).stdout

    rig.cli("ignore", "something else")
    entry, = rig.log(program.pid)
    assert words in entry["message"] and libraries[0] in entry["message"]

    rig.cli("unignore", "novel")
    assert verdict(rig, program) is None


def test_a_real_compositor_is_known_under_any_name(rig):
    program = rig.start(shutil.copy("/usr/bin/weston", rig.directory / "kiosk"), "--no-config",
                        "--backend=x11-backend.so", f"--socket={rig.directory.name}")
    assert "libweston" in rig.await_code(program.pid, "IGNORED")["message"]


@pytest.mark.slow
def test_mpv_is_recorded_only_on_request(rig):
    command = ["mpv", "--really-quiet", "--vo=gpu", "--gpu-sw=yes", "--frames=50",
               "av://lavfi:testsrc=size=64x48:rate=50"]
    assert rig.codes(rig.start(*command).finish().pid) == ["IGNORED"] and rig.json("list") == []
    assert rig.json("run", *command)["frames"] > 10


def test_run_records_what_its_libraries_show_to_be_no_game(manual):
    report = manual.json("run", "draw-glx", loading(manual, "libkwin.so.6"), "open", "frames=7")
    assert_whole(report, ("glx", 7))


def test_a_game_may_play_its_videos_with_libmpv(rig):
    program = rig.draw_as("game", f"{loading(rig, 'libmpv.so.2')} open frames=40").finish()
    assert_whole(rig.report(program), ("glx", 40))


def test_attach_and_run_override_the_ignore_list(rig):
    program = draw_as(rig, "firefox", "open wait frames=9")
    rig.cli("attach", program.pid, "--background")
    assert counts(rig.report(program.resume().finish())) == [("glx", 9)]
    assert rig.json("run", rig.directory / "firefox", "open", "frames=7")["frames"] == 7


def test_ignore_and_its_undo_are_one_users_own_and_outlast_the_daemon(rig):
    rig.cli("ignore", "My Game*", user="nobody")
    rig.stop_daemon()
    rig.start_daemon()
    own, other = (draw_as(rig, "my game 2", "open wait frames=40", user=user)
                  for user in ("nobody", "daemon"))
    assert (verdict(rig, own), verdict(rig, other)) == ("IGNORED", None)
    assert "Ignored by you:\n  My Game*\n" in rig.cli("ignore", user="nobody")
    assert "My Game" not in rig.cli("ignore", user="daemon")

    rig.cli("unignore", "my game*", user="nobody")
    assert rig.report(own.resume().finish(), user="nobody")["frames"] == 40
    rig.refusal("NOT_IGNORED", "unignore", "my game*", user="nobody")


def test_ignoring_a_running_program_ends_its_capture_and_restores_its_code(rig):
    program = draw_as(rig, "game", "open frames=40 wait frames=5")
    rig.cli("ignore", "game")
    until(lambda: not changed_code(program.pid), "the probes to go")
    report = rig.report(program.resume().finish())
    assert (report["frames"], report["end_code"]) == (40, "IGNORED")


@pytest.mark.parametrize("name, env", [("620", {"SteamAppId": "620"}),
                                       ("org.example.*", {"FLATPAK_ID": "org.example.Game"})])
def test_a_steam_app_or_a_flatpak_is_ignored_by_its_id(rig, name, env):
    rig.cli("ignore", name)
    assert verdict(rig, draw_as(rig, "game", env=env)) == "IGNORED"
    assert verdict(rig, draw_as(rig, "game")) is None


def test_a_program_is_ignored_by_a_relative_path_and_a_miss_shows(rig):
    program = draw_as(rig, "game")
    assert "Still watched: game." in rig.cli("ignore", program.pid)
    assert "Still watched" not in rig.cli("ignore", "../game")


def test_a_user_can_have_watched_what_is_ignored_by_default(rig):
    rig.cli("unignore", "firefox", user="nobody")
    assert verdict(rig, draw_as(rig, "firefox", user="nobody")) is None
    assert verdict(rig, draw_as(rig, "firefox")) == "IGNORED"


def test_a_pattern_that_fits_the_main_threads_name_still_ignores_the_program(rig):
    rig.cli("ignore", "GameThread")
    assert verdict(rig, draw_as(rig, "game", "name=GameThread open wait")) == "IGNORED"


@pytest.mark.parametrize("setting, steps, code", [
    ("ignore diary", "open wait", "IGNORED"), ("auto off", "open wait", "AUTO_OFF"),
    ("ignore diary", "hide open wait", "PROCESS_PROTECTED")])
def test_root_is_not_told_of_a_program_that_is_left_alone(rig, setting, steps, code):
    rig.cli(*setting.split(), user="nobody")
    program = draw_as(rig, "diary", steps, user="nobody")
    own, = rig.log(program.pid, user="nobody")
    assert (own["code"], own["executable"]) == (code, str(rig.directory / "diary"))

    rig.try_cli("detach", program.pid, user="nobody")
    assert rig.codes(program.pid)[0] == code
    assert "diary" not in (rig.logs / "MonitorLog.txt").read_text() + rig.daemon_errors()


def test_roots_own_ignored_program_leaves_no_path_in_the_whole_log(rig):
    rig.cli("ignore", rig.directory / "diary")
    assert rig.codes(draw_as(rig, "diary").pid) == ["IGNORED"]
    assert "/diary" not in (rig.logs / "MonitorLog.txt").read_text() + rig.daemon_errors()


def test_the_ignore_list_has_a_limit(idle):
    (idle.state / "preferences").mkdir()
    (idle.state / "preferences/0").write_text("".join(f"ignore game{i}\n" for i in range(255)))
    idle.start_daemon()
    idle.cli("ignore", "the last")
    assert "256" in idle.refusal("IGNORE_LIST_FULL", "ignore", "one more")


def reload(rig, text, how):
    (rig.directory / "gfxmond.conf").write_bytes(text)
    before = len(rig.log())
    if how == "signal":
        rig.daemon.send_signal(signal.SIGHUP)
    else:
        rig.try_cli("reload")
    return until(lambda: [entry for entry in rig.log()[before:] if "CONFIG" in entry["code"]],
                 "the reload")[0]


@pytest.mark.parametrize("how", ["signal", "bus"])
@pytest.mark.parametrize("text", [
    b'[Detect]\nIgnore=other, "my game"\nWatch=firefox\n',
    b'\xef\xbb\xbf[detect]\r\nIGNORE = other\r\nignore = "my game" # why\r\nwatch=Firefox\r\n',
])
def test_a_reload_applies_to_running_programs(rig, how, text):
    game, browser = draw_as(rig, "my game"), draw_as(rig, "firefox")
    assert reload(rig, text, how)["code"] == "CONFIG_RELOADED"
    until(lambda: not changed_code(game.pid), "the probes to go")
    assert (verdict(rig, game), verdict(rig, browser)) == ("IGNORED", None)


@pytest.mark.parametrize("how", ["signal", "bus"])
def test_a_bad_line_is_reported_and_the_old_configuration_stays(idle, how):
    idle.start_daemon("[Detect]\nIgnore=game\n")
    entry = reload(idle, b"[Detect]\nIgnore=other\nAuto=perhaps\n", how)
    assert entry["code"] == "BAD_CONFIG" and "line 3: Auto must be" in entry["message"]
    assert "line 3" in idle.refusal("BAD_CONFIG", "reload")
    assert [verdict(idle, draw_as(idle, name)) for name in ("game", "other")] == ["IGNORED", None]


def test_only_root_reloads(rig):
    rig.refusal("NOT_PRIVILEGED", "reload", user="nobody")


def anti_cheat_library(rig):
    return shutil.copy(LIBRARIES / "libXau.so.6", rig.directory / "libEasyAntiCheat_x64.so")


@pytest.mark.parametrize("sign", ["name", "steam", "library", "launcher"])
def test_a_program_with_anti_cheat_is_never_touched(rig, sign):
    steps = "open frames=40 wait frames=9"
    if sign == "name":
        program = draw_as(rig, "cs2", steps)
    elif sign == "library":
        program = draw_as(rig, "game", f"dlopen={anti_cheat_library(rig)} {steps}")
    else:
        launcher = "reaper" if sign == "steam" else "start_protected_game"
        program = draw_as(rig, launcher, f"exec {rig.bin}/draw-glx {steps}",
                          env={"SteamAppId": "730"} if sign == "steam" else {})
    assert verdict(rig, program) == "ANTI_CHEAT"
    assert "ATTACHED" not in rig.codes(program.pid)

    rig.refusal("ANTI_CHEAT", "attach", program.pid)
    assert changed_code(program.pid) == set()
    rig.cli("attach", program.pid, "--background", "--force")
    assert counts(rig.report(program.resume().finish())) == [("glx", 9)]


def test_anti_cheat_that_comes_later_ends_the_capture(rig):
    program = draw_as(rig, "game", f"open frames=40 wait dlopen={anti_cheat_library(rig)} wait")
    rig.await_code(program.step().pid, "ANTI_CHEAT")
    until(lambda: not changed_code(program.pid), "the probes to go")


def test_a_desktop_program_that_draws_now_and_then_gets_no_capture(rig):
    program = rig.start("gtk4-demo", env={"GDK_BACKEND": "x11", "GSK_RENDERER": "gl",
                                          "GTK_A11Y": "none"})
    until(lambda: rig.programs().get(program.pid, {}).get("frames"), "a frame")
    assert rig.programs()[program.pid]["state"] == "counting"
    program.kill()
    program.wait()
    assert rig.json("list") == [] and "DESKTOP_PROGRAM" in rig.codes(program.pid)


@pytest.mark.alone
def test_a_game_that_loads_a_toolkit_keeps_its_first_seconds(rig):
    steps = "dlopen=libgtk-4.so.1 open interval=0 frames=100 wait nap=300 pace=10000 frames=550"
    program = draw_as(rig, "game", steps)
    assert rig.json("list") == []
    report = rig.report(program.resume().finish())
    assert_whole(report, ("glx", 650))
    assert (notes(report), report["surfaces"][0]["present_mode"]) == ([], "immediate")


def test_a_desktop_programs_old_frames_make_room_for_those_that_are_recorded(rig):
    """The ring holds 26,000 frames, and half of that without a pause counts as steady."""
    steps = "dlopen=libgtk-4.so.1 open " + "burst=8000 wait nap=300 burst=1 wait nap=300 " * 4
    program = draw_as(rig, "editor", steps + "wait burst=20000")
    for _ in range(8):
        assert rig.json("list") == []
        program.step()
    report = rig.report(program.resume().finish())

    dropped = int(report["notes"][0]["message"].split(": ")[1].split()[0])
    assert (notes(report)[0], report["lost_events"]) == ("DESKTOP_PROGRAM", 0)
    assert (dropped, report["frames"]) == (32004, 20000)


@pytest.mark.slow
def test_a_desktop_program_that_draws_steadily_after_a_minute_is_recorded_from_there(rig):
    steps = "dlopen=libgtk-4.so.1 open frames=100 wait burst=20000"
    program = draw_as(rig, "editor", steps)
    time.sleep(61)  # The rule is about the time since the first frame.
    report = rig.report(program.resume().finish())
    assert report["frames"] == 20000 and ": 100 came before" in report["notes"][0]["message"]


@pytest.mark.parametrize("library", ["libdecor-gtk.so", "UnityPlayer.so", "libsteam_api.so"])
def test_a_games_library_has_it_recorded_at_once_in_spite_of_a_toolkit(rig, library):
    steps = f"{loading(rig, library, 'libgtk-4.so.1', 'libmpv.so.2')} open frames=40"
    assert_whole(rig.report(rig.draw_as("game", steps).finish()), ("glx", 40))


def test_run_records_a_desktop_program_from_its_first_frame(manual):
    report = manual.json("run", "draw-glx", "dlopen=libgtk-4.so.1", "open", "frames=7")
    assert_whole(report, ("glx", 7))
