"""A real desktop session, seen as a screen reader sees it and used with a pointer and keys."""
import os
import re
import signal
import subprocess
import threading
from contextlib import suppress

import dbus

from rig import until

ACCESSIBLE = "org.a11y.atspi.Accessible"
STATES = {"checked": 4, "focused": 12, "pressed": 20, "sensitive": 24, "showing": 25}

# A misuse of GLib or GTK ends the program.
STRICT = {"G_DEBUG": "fatal-criticals"}

BUS = """<busconfig><type>session</type><listen>unix:path={0}/session</listen>
<servicedir>{0}/services</servicedir><policy context="default"><allow own="*"/>
<allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""

PANEL = """<channel name="xfce4-panel" version="1.0">
<property name="configver" type="int" value="2"/>
<property name="panels" type="array"><value type="int" value="1"/>
<property name="panel-1" type="empty"><property name="position" type="string" value="p=2;x=0;y=0"/>
<property name="size" type="uint" value="40"/>
<property name="plugin-ids" type="array"><value type="int" value="1"/></property>
</property></property>
<property name="plugins" type="empty"><property name="plugin-1" type="string" value="systray"/>
</property></channel>"""


class Node:
    """A widget in the accessibility tree."""

    def __init__(self, bus, owner, path):
        self.bus, self.owner, self.path = bus, owner, path

    def call(self, interface, method, signature="", *arguments):
        return self.bus.call_blocking(self.owner, self.path, interface, method, signature,
                                      arguments)

    @property
    def name(self):
        return str(self.call("org.freedesktop.DBus.Properties", "Get", "ss", ACCESSIBLE, "Name"))

    @property
    def role(self):
        return str(self.call(ACCESSIBLE, "GetRoleName"))

    @property
    def text(self):
        return str(self.call("org.a11y.atspi.Text", "GetText", "ii", 0, -1))

    def has(self, state):
        return bool(self.call(ACCESSIBLE, "GetState")[0] >> STATES[state] & 1)

    def children(self):
        return [Node(self.bus, *child) for child in self.call(ACCESSIBLE, "GetChildren")]

    def walk(self, pattern):
        """Yields this widget and those below it, with role and name, if the name fits the pattern.

        Widgets that vanish meanwhile are left out.
        """
        try:
            if re.fullmatch(pattern, name := self.name, re.S):
                yield self, self.role, name
            children = self.children()
        except dbus.DBusException:
            return
        for child in children:
            yield from child.walk(pattern)

    def press(self):
        assert self.call("org.a11y.atspi.Action", "DoAction", "i", 0)

    def centre(self):
        x, y, width, height = self.call("org.a11y.atspi.Component", "GetExtents", "u", 0)
        return x + width // 2, y + height // 2


class Desktop:
    """A display with a window manager and a session bus, on top of a rig."""

    def __init__(self, rig):
        self.rig = rig
        rig.start_display("1280x900x24")
        rig.env.pop("WAYLAND_DISPLAY", None)
        rig.env |= {"XDG_RUNTIME_DIR": str(rig.directory), "GSK_RENDERER": "cairo",
                    "XDG_DATA_DIRS": "/usr/share", "GIO_USE_VFS": "local",
                    "GSETTINGS_BACKEND": "memory", "ADW_DISABLE_PORTAL": "1"}
        rig.env["ASAN_OPTIONS"] += ":detect_leaks=0"

        (rig.directory / "services").mkdir()
        for name in ("org.xfce.Xfconf.service", "org.a11y.Bus.service"):
            (rig.directory / "services" / name).symlink_to(f"/usr/share/dbus-1/services/{name}")
        settings = rig.home() / ".config/xfce4/xfconf/xfce-perchannel-xml"
        settings.mkdir(parents=True)
        (settings / "xfce4-panel.xml").write_text(PANEL)
        (rig.directory / "session.conf").write_text(BUS.format(rig.directory))
        self.bus = self.start("dbus-daemon", "--config-file", rig.directory / "session.conf",
                              "--print-address")
        rig.env["DBUS_SESSION_BUS_ADDRESS"] = self.bus.read_line().strip()

        self.session = dbus.bus.BusConnection(rig.env["DBUS_SESSION_BUS_ADDRESS"])
        self.a11y = dbus.bus.BusConnection(self.session.call_blocking(
            "org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus", "GetAddress", "", ()))
        self.start("xfwm4", "--sm-client-disable", "--compositor=off")

        # Taking the focus is its last step. A window that is there before gets none.
        until(lambda: self.run("xdotool", "getwindowfocus", "getwindowname", check=False) ==
              "Xfwm4\n", "the window manager")

    def close(self):
        self.a11y.close()
        self.session.close()

    def start(self, *command, **options):
        return self.rig.start(*command, stderr=subprocess.DEVNULL, **options)

    def run(self, *command, check=True):
        return subprocess.run([str(word) for word in command], env=self.rig.env, check=check,
                              capture_output=True, text=True).stdout

    def start_owner(self, rig, name, *command, **options):
        """Starts a program, and waits for its name on the bus."""
        until(lambda: not self.session.name_has_owner(name), f"the last {name} to go")
        program = rig.start(*command, **options)
        until(lambda: self.session.name_has_owner(name), name)
        return program

    def start_tray(self, rig):
        return self.start_owner(rig, "org.kde.StatusNotifierWatcher", "xfce4-panel",
                                "--disable-wm-check", "--sm-client-disable",
                                stderr=subprocess.DEVNULL)

    def start_agent(self, rig):
        return self.start_owner(rig, "org.gfxmon.Agent", "gfxmon-agent", env=STRICT)

    def start_window(self, rig, *arguments, env=None):
        window = self.start_owner(rig, "org.gfxmon.Panel", "gfxmon-panel", *arguments,
                                  env=STRICT | (env or {}))
        self.find("Now", "tab")
        return window

    def close_window(self):
        """Closes the window that the agent has opened, if there is one."""
        if self.session.name_has_owner("org.gfxmon.Panel"):
            os.kill(self.session.call_blocking(
                "org.freedesktop.DBus", "/", "org.freedesktop.DBus", "GetConnectionUnixProcessID",
                "s", ["org.gfxmon.Panel"]), signal.SIGTERM)

    def widgets(self, application, name=".*"):
        """An application's last window is its latest dialog, so the search begins there."""
        root = Node(self.a11y, "org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
        for top in root.children():
            with suppress(dbus.DBusException):
                if re.fullmatch(application, top.name):
                    for window in reversed(top.children()):
                        yield from window.walk(name)

    def find(self, name, role=".*", application="gfxmon-panel"):
        """Waits for a widget whose whole name fits the pattern."""
        return until(lambda: next((node for node, its_role, _ in self.widgets(application, name)
                                   if re.fullmatch(role, its_role)), None), f'"{name}"')

    def texts(self):
        return [name for _, role, name in self.widgets("gfxmon-panel") if role == "label"]

    def press(self, name):
        self.find(name, ".*button|tab|switch").press()

    def tab_to(self, name, role=".*"):
        node = self.find(name, role)
        until(lambda: node.has("focused") or self.keys("Tab", "sleep", 0.05), f"{name}'s turn")
        return node

    def choose(self, name, *keys):
        """Opens a drop-down list, and chooses an entry with these keys."""
        self.find(name, "button").press()
        self.run("xdotool", "sleep", 0.5, "key", *keys, "Return")

    def import_file(self, path):
        self.press("Import…")
        self.await_focus("Import a capture or a log")
        self.keys("ctrl+l")
        self.type(str(path))
        until(lambda: self.find(".*Open", "button").has("sensitive"), "the file")
        self.keys("Return")

    def click(self, node, button=1):
        self.run("xdotool", "mousemove", *node.centre(), "click", button)

    def keys(self, *keys):
        self.run("xdotool", "key", *keys)

    def type(self, text):
        self.run("xdotool", "type", "--", text)

    def await_focus(self, title):
        until(lambda: self.run("xdotool", "getactivewindow", "getwindowname", check=False) ==
              f"{title}\n", f"the window {title}")


def open_window(desktop, rig, *arguments, title="gfxmon", **options):
    window = desktop.start_window(rig, *arguments, **options)
    desktop.await_focus(title)
    return window


def await_gone(desktop, text):
    until(lambda: not any(role == "label" and re.fullmatch(text, name)
                          for _, role, name in desktop.widgets("gfxmon-panel", text)),
          f"{text} to go")


class Dunst:
    """A real notification server, and what it has been given."""

    def __init__(self, desktop, rig, markup="full"):
        self.desktop, self.text = desktop, ""
        config = rig.directory / "dunstrc"
        config.write_text(f"[global]\nmarkup={markup}\norigin=bottom-right\nformat=%s|%b\n")
        self.process = desktop.start_owner(rig, "org.freedesktop.Notifications", "stdbuf", "-oL",
                                           "dunst", "-print", "-config", config,
                                           stderr=subprocess.DEVNULL)
        threading.Thread(target=self.read, daemon=True).start()

    def read(self):
        try:
            while line := self.process.stdout.readline():
                self.text += line.decode()
        except ValueError:
            pass

    def notifications(self):
        return [dict(re.findall(r"^\t(\w+): '?(.*?)'?\n(?=\t\w+:|\Z)", block, re.M | re.S))
                for block in re.findall(r"^\{\n(.*?)^\}", self.text, re.M | re.S)]

    def find(self, summary):
        return until(lambda: [each for each in self.notifications()
                              if re.fullmatch(summary, each["summary"])], summary)[-1]

    def act(self):
        self.desktop.run("dbus-send", "--session", "--print-reply",
                         "--dest=org.freedesktop.Notifications", "/org/freedesktop/Notifications",
                         "org.dunstproject.cmd0.NotificationAction", "uint32:0")
