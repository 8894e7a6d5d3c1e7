/* SPDX-License-Identifier: MIT */
#include "agent/tray/menu.h"

#include "agent/tray/item.h"

#define INTERFACE "com.canonical.dbusmenu"
#define ENTRIES_TYPE G_VARIANT_TYPE("a(ia{sv})")
#define ROOT_ID 0

EMBED_FILE(menu_xml, "agent/tray/menu.xml");

void menu_add(Menu *menu, const Entry *entry) {
    g_autoptr(GString) label = g_string_new(entry->label);

    /* A single underscore would make the next letter a keyboard shortcut. */
    g_string_replace(label, "_", "__", 0);
    g_variant_builder_add_parsed(
        &menu->next,
        "(%i, {'type': <%s>, 'label': <%s>, 'enabled': <%b>, 'toggle-type': <%s>, 'toggle-state': <%i>})",
        entry->id, entry->kind == ENTRY_SEPARATOR ? "separator" : "standard", label->str,
        !entry->disabled, entry->kind >= ENTRY_OFF ? "checkmark" : "", entry->kind == ENTRY_ON);
}

static int id_at(GVariant *entries, size_t index) {
    int id;

    g_variant_get_child(entries, index, "(ia{sv})", &id, NULL);
    return id;
}

static bool have_same_ids(GVariant *a, GVariant *b) {
    bool same = g_variant_n_children(a) == g_variant_n_children(b);

    for (size_t i = 0; same && i < g_variant_n_children(a); i++)
        same = id_at(a, i) == id_at(b, i);
    return same;
}

/* Some trays close the menu when its layout changes, so a change of labels alone, such as new frame
 * rates, is not signalled as a new layout. */
void menu_show(Menu *menu) {
    g_autoptr(GVariant) old =
        TAKE_AS(menu->entries, g_variant_ref_sink(g_variant_builder_end(&menu->next)));

    g_variant_builder_init(&menu->next, ENTRIES_TYPE);
    if (!old || g_variant_equal(old, menu->entries))
        return;
    if (!have_same_ids(old, menu->entries))
        g_dbus_connection_emit_signal(menu->bus, NULL, MENU_PATH, INTERFACE, "LayoutUpdated",
                                      g_variant_new("(ui)", ++menu->revision, ROOT_ID), NULL);
    g_dbus_connection_emit_signal(menu->bus, NULL, MENU_PATH, INTERFACE, "ItemsPropertiesUpdated",
                                  g_variant_new("(@a(ia{sv})a(ias))", menu->entries, NULL), NULL);
}

/* Returns NULL if no entry has this id. */
static GVariant *properties_of(const Menu *menu, int id) {
    GVariant *properties =
        id == ROOT_ID
            ? g_variant_ref_sink(g_variant_new_parsed("{'children-display': <'submenu'>}"))
            : NULL;

    for (size_t i = 0; i < g_variant_n_children(menu->entries); i++)
        if (id_at(menu->entries, i) == id)
            g_variant_get_child(menu->entries, i, "(i@a{sv})", NULL, &properties);
    return properties;
}

static GVariant *layout_of(const Menu *menu, int id, bool deep) {
    g_autoptr(GVariant) properties = properties_of(menu, id);
    GVariantBuilder children = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("av"));

    if (!properties)
        return NULL;
    for (size_t i = 0; id == ROOT_ID && deep && i < g_variant_n_children(menu->entries); i++)
        g_variant_builder_add(&children, "v", layout_of(menu, id_at(menu->entries, i), false));
    return g_variant_new("(i@a{sv}av)", id, properties, &children);
}

/* Each of these methods returns NULL if the entry or property does not exist. */
static GVariant *get_layout(Menu *menu, GVariant *arguments) {
    int id, depth;

    g_variant_get(arguments, "(iias)", &id, &depth, NULL);
    GVariant *layout = layout_of(menu, id, depth != 0);
    return layout ? g_variant_new("(u@(ia{sv}av))", menu->revision, layout) : NULL;
}

static GVariant *get_group_properties(Menu *menu, GVariant *arguments) {
    GVariantBuilder found = G_VARIANT_BUILDER_INIT(ENTRIES_TYPE);
    g_autoptr(GVariantIter) ids = NULL;

    g_variant_get(arguments, "(aias)", &ids, NULL);
    if (g_variant_iter_n_children(ids) == 0)
        return g_variant_new_tuple(&menu->entries, 1);
    for (int id; g_variant_iter_next(ids, "i", &id);) {
        g_autoptr(GVariant) properties = properties_of(menu, id);

        if (properties)
            g_variant_builder_add(&found, "(i@a{sv})", id, properties);
    }
    return g_variant_new("(a(ia{sv}))", &found);
}

static GVariant *get_property(Menu *menu, GVariant *arguments) {
    const char *name;
    int id;

    g_variant_get(arguments, "(i&s)", &id, &name);
    g_autoptr(GVariant) properties = properties_of(menu, id);
    g_autoptr(GVariant) value = properties ? g_variant_lookup_value(properties, name, NULL) : NULL;
    return value ? g_variant_new("(v)", value) : NULL;
}

static GVariant *take_event(Menu *menu, GVariant *arguments) {
    const char *what;
    int id;

    g_variant_get(arguments, "(i&svu)", &id, &what, NULL, NULL);
    g_autoptr(GVariant) properties = properties_of(menu, id);
    if (properties && strcmp(what, "clicked") == 0)
        menu->chosen(menu->data, id);
    return g_variant_new_tuple(NULL, 0);
}

static GVariant *take_events(Menu *menu, GVariant *arguments) {
    g_autoptr(GVariantIter) events = NULL;

    g_variant_get(arguments, "(a(isvu))", &events);
    for (GVariant *event; g_variant_iter_loop(events, "@(isvu)", &event);)
        g_variant_unref(take_event(menu, event));
    return g_variant_new("(ai)", NULL);
}

static GVariant *about_to_show(Menu *menu, GVariant *arguments) {
    return g_variant_new("(b)", false);
}

static GVariant *about_to_show_group(Menu *menu, GVariant *arguments) {
    return g_variant_new("(aiai)", NULL, NULL);
}

static void on_call(GDBusConnection *bus, const char *sender, const char *path,
                    const char *interface, const char *name, GVariant *arguments,
                    GDBusMethodInvocation *call, void *menu) {
    static const struct {
        const char *name;
        GVariant *(*answer)(Menu *menu, GVariant *arguments);
    } methods[] = {
        {"GetLayout", get_layout},
        {"GetGroupProperties", get_group_properties},
        {"GetProperty", get_property},
        {"Event", take_event},
        {"EventGroup", take_events},
        {"AboutToShow", about_to_show},
        {"AboutToShowGroup", about_to_show_group},
    };
    GVariant *answer = NULL;

    FOREACH_ARRAY (method, methods, COUNT_OF(methods))
        if (strcmp(method->name, name) == 0)
            answer = method->answer(menu, arguments);
    if (answer)
        g_dbus_method_invocation_return_value(call, answer);
    else
        g_dbus_method_invocation_return_error_literal(call, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS,
                                                      "The menu has no such entry or property");
}

static GVariant *on_get(GDBusConnection *bus, const char *sender, const char *path,
                        const char *interface, const char *name, GError **error, void *data) {
    g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_new_parsed(
        "{'Version': <@u 3>, 'Status': <'normal'>, 'TextDirection': <'ltr'>, 'IconThemePath': <@as []>}"));

    return g_variant_lookup_value(all, name, NULL);
}

void menu_export(Menu *menu) {
    g_autoptr(GDBusNodeInfo) node = g_dbus_node_info_new_for_xml(menu_xml, NULL);

    g_variant_builder_init(&menu->next, ENTRIES_TYPE);
    menu_show(menu);
    g_dbus_connection_register_object(menu->bus, MENU_PATH, node->interfaces[0],
                                      &(GDBusInterfaceVTable){on_call, on_get}, menu, NULL, NULL);
}
