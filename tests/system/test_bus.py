"""org.gfxmon.Monitor1, as another program's D-Bus library sees it."""
import os
import re
import xml.etree.ElementTree as xml

import dbus
import pytest
from gi.repository import GLib

from bus import PATH, Client
from rig import NAME, SOURCE, note_codes, stopped, until

PROPERTIES = "org.freedesktop.DBus.Properties"


@pytest.fixture
def connect():
    clients = []
    yield lambda *arguments: clients.append(Client(*arguments)) or clients[-1]
    for client in clients:
        client.bus.close()


def interface(client):
    text = client.call("Introspect", interface="org.freedesktop.DBus.Introspectable")
    return xml.fromstring(text).find(f"interface[@name='{NAME}']")


def test_attach_list_and_detach(manual, connect):
    client = connect(manual)
    program = manual.draw("egl", "open wait frames=12 wait").reach_wait()
    started = client.call("Attach", "ua{sv}", program.pid, {})
    assert [started[key] for key in ("pid", "name", "state")] == [
        program.pid, "draw-egl", "waiting"]

    program.step()
    client.call("Sync")
    listed, = client.call("ListPrograms")
    assert (listed["frames"], listed["apis"], listed["state"]) == (12, ["egl"], "recording")

    finished = client.call("DetachByName", "s", "draw-egl")
    assert (finished["id"], finished["code"]) == (started["id"], "DETACHED")
    assert manual.json("report", finished["path"])["frames"] == 12


def test_every_method_has_the_signature_that_introspection_gives(manual, connect):
    client = connect(manual)
    examples = {"u": 4194304, "s": "no-such-game", "a{sv}": {}, "h": dbus.types.UnixFd(0)}
    methods = interface(client).findall("method")
    assert len(methods) > 5

    for method in methods:
        name = method.get("name")
        types = [arg.get("type") for arg in method.findall("arg[@direction='in']")]
        kind, message = client.error(name, "ix", 1, 2)
        assert kind == "InvalidArgs" and f'"{"".join(types)}", not "ix"' in message
        try:
            client.call(name, "".join(types), *(examples[t] for t in types))
        except dbus.DBusException as failure:
            assert re.search("No process has|None of your|needs a BeginRun|takes a pidfd",
                             failure.get_dbus_message())
    assert "BAD_REQUEST" in manual.codes()


def test_properties_are_those_that_introspection_gives(rig, connect):
    client = connect(rig)
    types = {dbus.Boolean: "b", dbus.String: "s", dbus.UInt32: "u"}
    values = client.call("GetAll", "s", NAME, interface=PROPERTIES)
    assert {name: types[type(value)] for name, value in values.items()} == {
        p.get("name"): p.get("type") for p in interface(client).findall("property")}
    assert client.call("Get", "ss", NAME, "Pid", interface=PROPERTIES) == rig.daemon.pid


def test_the_manual_has_every_member(rig, connect):
    manual = (SOURCE / "docs/bus.md").read_text()
    names = [member.get("name") for member in interface(connect(rig))]
    assert "Attach" in names
    assert [name for name in names if not re.search(rf"`{name}\b", manual)] == []


def test_the_installed_introspection_is_what_the_daemon_serves(rig, connect):
    served = connect(rig).call("Introspect", interface="org.freedesktop.DBus.Introspectable")
    assert rig.start("gfxmond", "--introspect").finish().lines == served.splitlines()


@pytest.mark.parametrize("kind, call, on", [
    ("UnknownMethod", ("Explode",), NAME),
    ("InvalidArgs", ("Attach", "ua{sv}", 1, {"colour": "red"}), NAME),
    ("InvalidArgs", ("Attach", "ua{sv}", 1, {"duration": "long"}), NAME),
    ("InvalidArgs", ("Attach", "ua{sv}", 1, {"duration": float("nan")}), NAME),
    ("NO_SUCH_PROCESS", ("Detach", "u", 2 ** 32 - 1), NAME),
    ("BAD_REQUEST", ("AttachByName", "sa{sv}", "x" * 100000, {}), NAME),
    ("UnknownProperty", ("Get", "ss", NAME, "Colour"), PROPERTIES),
    ("UnknownInterface", ("GetAll", "s", "org.example"), PROPERTIES),
    ("PropertyReadOnly", ("Set", "ssv", NAME, "Version", "2"), PROPERTIES),
    ("InvalidArgs", ("Set", "ssv", NAME, "AutoDetect", "yes"), PROPERTIES),
])
def test_a_wrong_call_gets_its_error_and_costs_no_frame(rig, connect, kind, call, on):
    program = rig.draw("glx", "open frames=20 wait frames=20").reach_wait()
    assert connect(rig).error(*call, interface=on)[0] == kind
    assert rig.report(program.resume().finish())["frames"] == 40


def test_signals_reach_their_user_and_root_only(rig, connect):
    own, other, root = (connect(rig, user) for user in ("nobody", "daemon", "root"))
    for client in (own, other, root):
        client.call("Subscribe")
    rig.draw("glx", "open frames=40", user="nobody").finish()
    own.call("Set", "ssv", NAME, "AutoDetect", False, interface=PROPERTIES)

    signals = {signal[0]: signal[1:] for signal in own.heard()}
    assert signals["CaptureStarted"][0]["id"] == signals["CaptureFinished"][0]["id"]
    assert signals["CaptureFinished"][0]["frames"] == 40
    assert signals["LogEntry"][0]["code"] == "PROGRAM_ENDED"
    assert signals["PropertiesChanged"] == (NAME, {"AutoDetect": False}, [])
    assert {signal[0] for signal in root.heard()} == set(signals) - {"PropertiesChanged"}
    assert other.heard() == []


def test_the_policy_keeps_the_name_from_users(idle, connect):
    with pytest.raises(dbus.DBusException, match="AccessDenied"):
        connect(idle, "nobody").bus.request_name(NAME)


def test_a_run_ends_with_its_client(manual, connect):
    client = connect(manual)
    client.call("BeginRun", "ua{sv}", os.getpid(), {})
    program = manual.draw("glx", "open frames=5 wait").reach_wait()
    client.call("Sync")
    client.bus.close()
    until(lambda: manual.report(program)["end_code"] == "RUN_ENDED", "the run's end")


def test_a_flood_of_failures_is_cut_off_and_counted(manual, connect):
    client = connect(manual, "nobody")
    calls = 0

    def flooded():
        nonlocal calls
        for calls in range(calls + 1, calls + 1501):
            client.error("Detach", "u", 5000000 + calls)
        return "LOG_FLOOD" in manual.codes(user="nobody")

    def accounted():
        return sum(int(re.search(r"\d+", e["message"])[0]) if e["code"] == "LOG_FLOOD" else 1
                   for e in manual.log(user="nobody"))

    until(flooded, "the limit")
    until(lambda: accounted() == calls, "the count of what was dropped")
    manual.refusal("NO_SUCH_PROCESS", "attach", 4194304, user="daemon")
    assert manual.codes(user="daemon") == ["NO_SUCH_PROCESS"]


def test_calls_past_the_limit_are_refused_and_another_users_are_not(rig, connect):
    client, errors = connect(rig, "nobody"), []
    rig.draw("glx", "open frames=40 wait", user="nobody").reach_wait()
    with stopped(rig.recorder()):
        for _ in range(70):
            client.bus.call_async(NAME, PATH, NAME, "Sync", "", (), lambda: None, errors.append)
        until(lambda: GLib.MainContext.default().iteration(False) and errors, "a refusal")
        assert connect(rig, "daemon").call("ListPrograms") == []
    note_codes(f"[{errors[0].get_dbus_name().rpartition('.')[2]}]")
    assert errors[0].get_dbus_name().endswith(".TOO_MANY_REQUESTS")


def test_a_reload_that_changes_the_default_is_signalled(rig, connect):
    client = connect(rig, "nobody")
    client.call("Subscribe")
    (rig.directory / "gfxmond.conf").write_text("[Detect]\nAuto=no\n")
    rig.cli("reload")
    assert client.heard() == [("PropertiesChanged", NAME, {"AutoDetect": False}, [])]
