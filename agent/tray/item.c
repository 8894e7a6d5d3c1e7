/* SPDX-License-Identifier: MIT */
#include "agent/tray/item.h"

#define INTERFACE "org.kde.StatusNotifierItem"
#define PATH "/StatusNotifierItem"
#define WATCHER "org.kde.StatusNotifierWatcher"

EMBED_FILE(item_xml, "agent/tray/item.xml");

static void on_call(GDBusConnection *bus, const char *sender, const char *path,
                    const char *interface, const char *method, GVariant *arguments,
                    GDBusMethodInvocation *call, void *data) {
    Item *item = data;

    if (strcmp(method, "Activate") == 0)
        item->activated(item->data);
    g_dbus_method_invocation_return_value(call, NULL);
}

static GVariant *on_get(GDBusConnection *bus, const char *sender, const char *path,
                        const char *interface, const char *name, GError **error, void *data) {
    const Item *item = data;
    g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_new_parsed(
        "{'Category': <'ApplicationStatus'>, 'Id': <'gfxmon'>, 'Title': <'gfxmon'>,"
        " 'Status': <'Active'>, 'ItemIsMenu': <false>, 'Menu': <%o>, 'IconThemePath': <%s>,"
        " 'IconName': <%s>, 'ToolTip': <('', @a(iiay) [], 'gfxmon', %s)>}",
        MENU_PATH, item->icons, item->icon, item->tip));

    return g_variant_lookup_value(all, name, NULL);
}

static void on_watcher(GDBusConnection *bus, const char *name, const char *owner, void *data) {
    g_dbus_connection_call(bus, owner, "/StatusNotifierWatcher", WATCHER,
                           "RegisterStatusNotifierItem",
                           g_variant_new("(s)", g_dbus_connection_get_unique_name(bus)), NULL,
                           G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL, NULL);
}

void item_export(Item *item) {
    g_autoptr(GDBusNodeInfo) node = g_dbus_node_info_new_for_xml(item_xml, NULL);

    g_dbus_connection_register_object(item->bus, PATH, node->interfaces[0],
                                      &(GDBusInterfaceVTable){on_call, on_get}, item, NULL, NULL);
}

void item_register(const Item *item) {
    g_bus_watch_name_on_connection(item->bus, WATCHER, G_BUS_NAME_WATCHER_FLAGS_NONE, on_watcher,
                                   NULL, NULL, NULL);
}

void item_show(Item *item, const char *icon, const char *tip) {
    g_autofree char *old_tip = TAKE_AS(item->tip, g_markup_escape_text(tip, -1));

    if (TAKE_AS(item->icon, icon) != icon)
        g_dbus_connection_emit_signal(item->bus, NULL, PATH, INTERFACE, "NewIcon", NULL, NULL);
    if (g_strcmp0(old_tip, item->tip) != 0)
        g_dbus_connection_emit_signal(item->bus, NULL, PATH, INTERFACE, "NewToolTip", NULL, NULL);
}
