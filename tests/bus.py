"""The daemon's interface through another program's D-Bus library."""
import os
import pwd
import socket
from contextlib import contextmanager

import dbus
import pytest
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import Gio, GLib

from rig import NAME, PATIENCE

PATH = "/org/gfxmon/Monitor1"


@contextmanager
def acting_as(user):
    os.seteuid(pwd.getpwnam(user).pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)


class DeafClient(socket.socket):
    """A client that never reads. It writes to the bus's socket itself, as a library would read."""

    def __init__(self, rig, user):
        super().__init__(socket.AF_UNIX)
        self.serial = 0
        with acting_as(user):
            self.connect(str(rig.directory / "bus"))
            self.sendall(f"\0AUTH EXTERNAL {str(os.geteuid()).encode().hex()}\r\n".encode())
        assert self.recv(100).startswith(b"OK")
        self.sendall(b"BEGIN\r\n")
        self.send("Hello", "org.freedesktop.DBus", "org.freedesktop.DBus")

    def send(self, method, interface=NAME, name=NAME):
        message = Gio.DBusMessage.new_method_call(name, PATH, interface, method)
        self.serial += 1
        message.set_serial(self.serial)
        self.sendall(message.to_blob(Gio.DBusCapabilityFlags.NONE))


class Pending:
    """A call that has been sent. Calling this waits for its reply or its error."""

    def __init__(self, bus, method, signature, arguments):
        self.answers = []
        self.call = bus.call_async(NAME, PATH, NAME, method, signature, arguments,
                                   self.answers.append, self.answers.append, timeout=PATIENCE)
        bus.flush()

    def __call__(self):
        self.call.block()
        return self.answers[0]

    def is_done(self):
        while GLib.MainContext.default().iteration(False):
            pass
        return bool(self.answers)


class Client:
    def __init__(self, rig, user="root"):
        with acting_as(user):
            self.bus = dbus.bus.BusConnection(rig.env["DBUS_SYSTEM_BUS_ADDRESS"],
                                              mainloop=DBusGMainLoop())
        self.bus.set_exit_on_disconnect(False)
        self.signals = []
        self.bus.add_signal_receiver(lambda *values, name: self.signals.append((name, *values)),
                                     path=PATH, member_keyword="name")

    def call(self, method, signature="", *arguments, interface=NAME):
        return self.bus.call_blocking(NAME, PATH, interface, method, signature, arguments)

    def begin(self, method, signature, *arguments):
        return Pending(self.bus, method, signature, arguments)

    def error(self, *arguments, **options):
        with pytest.raises(dbus.DBusException) as failure:
            self.call(*arguments, **options)
        return failure.value.get_dbus_name().rpartition(".")[2], failure.value.get_dbus_message()

    def heard(self):
        """Gives the signals so far. A call comes first, since its reply follows all earlier
        signals."""
        self.call("Sync")
        while GLib.MainContext.default().iteration(False):
            pass
        return self.signals
