"""A notification server with no capability, which Debian has none of. It prints what it gets."""
import dbus.service
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import GLib

NAME = "org.freedesktop.Notifications"


class Server(dbus.service.Object):
    @dbus.service.method(NAME, out_signature="as")
    def GetCapabilities(self):
        return []

    @dbus.service.method(NAME, out_signature="ssss")
    def GetServerInformation(self):
        return "plain", "gfxmon", "1", "1.2"

    @dbus.service.method(NAME, in_signature="susssasa{sv}i", out_signature="u")
    def Notify(self, program, replaces, icon, summary, body, actions, hints, timeout):
        print(" ".join(summary.split()), body, len(actions), sep="|")
        return 1


bus = dbus.SessionBus(mainloop=DBusGMainLoop())
server = Server(bus, "/org/freedesktop/Notifications")
bus.request_name(NAME)
GLib.MainLoop().run()
