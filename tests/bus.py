"""The daemon's interface through another program's D-Bus library."""
import os
import pwd

import dbus
import dbus.lowlevel
import pytest
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import GLib

from rig import NAME, PATIENCE

PATH = "/org/gfxmon/Monitor1"


class Client:
    def __init__(self, rig, user="root"):
        os.seteuid(pwd.getpwnam(user).pw_uid)
        try:
            self.bus = dbus.bus.BusConnection(rig.env["DBUS_SYSTEM_BUS_ADDRESS"],
                                              mainloop=DBusGMainLoop())
        finally:
            os.seteuid(0)
        self.bus.set_exit_on_disconnect(False)
        self.signals = []
        self.bus.add_signal_receiver(lambda *values, name: self.signals.append((name, *values)),
                                     path=PATH, member_keyword="name")

    def call(self, method, signature="", *arguments, interface=NAME):
        return self.bus.call_blocking(NAME, PATH, interface, method, signature, arguments)

    def send(self, method, interface=NAME):
        """Without waiting for the reply, or reading it."""
        self.bus.send_message(dbus.lowlevel.MethodCallMessage(NAME, PATH, interface, method))

    def begin(self, method, signature, *arguments):
        """Sends a call, and gives a function that waits for its reply or its error."""
        answers = []
        pending = self.bus.call_async(NAME, PATH, NAME, method, signature, arguments,
                                      answers.append, answers.append, timeout=PATIENCE)
        self.bus.flush()
        return lambda: pending.block() or answers[0]

    def error(self, *arguments, **options):
        with pytest.raises(dbus.DBusException) as failure:
            self.call(*arguments, **options)
        return failure.value.get_dbus_name().rpartition(".")[2], failure.value.get_dbus_message()

    def heard(self):
        """Signals come before the reply to a later call."""
        self.call("Sync")
        while GLib.MainContext.default().iteration(False):
            pass
        return self.signals
