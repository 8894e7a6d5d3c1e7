/* SPDX-License-Identifier: MIT */
/* Asks the system's package manager, through PackageKit, what it already knows of gfxmon. Nothing
 * is downloaded. */
#include "agent/desktop/glib.h"
#include "agent/panel/panel.h"

#define SERVICE "org.freedesktop.PackageKit"
#define TRANSACTION SERVICE ".Transaction"
#define PACKAGE "gfxmon"

/* These values are from PackageKit's pk-enum.h. */
#define FILTER_NONE (G_GUINT64_CONSTANT(1) << 1)
#define FILTER_INSTALLED (G_GUINT64_CONSTANT(1) << 2)
#define ERROR_PACKAGE_NOT_FOUND 8

#define PATIENCE_S 120

typedef struct Check {
    GDBusConnection *bus;
    char *version, *problem;
    bool finished;
} Check;

/* A package's id is name;version;architecture;repository. */
static void on_signal(GDBusConnection *bus, const char *sender, const char *path,
                      const char *interface, const char *name, GVariant *arguments, void *data) {
    Check *check = data;
    const char *text;
    unsigned code;

    if (strcmp(name, "Package") == 0 && g_variant_is_of_type(arguments, G_VARIANT_TYPE("(uss)"))) {
        g_variant_get(arguments, "(u&ss)", NULL, &text, NULL);
        g_auto(GStrv) parts = g_strsplit(text, ";", 3);
        if (g_str_has_prefix(text, PACKAGE ";"))
            g_free(TAKE_AS(check->version, g_strdup(parts[1])));
    } else if (strcmp(name, "ErrorCode") == 0 &&
               g_variant_is_of_type(arguments, G_VARIANT_TYPE("(us)"))) {
        g_variant_get(arguments, "(u&s)", &code, &text);
        if (code != ERROR_PACKAGE_NOT_FOUND)
            g_free(TAKE_AS(check->problem, g_strdup(text)));
    }
    check->finished |= strcmp(name, "Finished") == 0;
}

static int on_timeout(void *data) {
    Check *check = data;

    check->finished = true;
    g_free(TAKE_AS(check->problem, g_strdup("it did not finish")));
    return G_SOURCE_REMOVE;
}

static GVariant *call(Check *check, const char *path, const char *interface, const char *method,
                      GVariant *arguments, const char *reply_type) {
    g_autoptr(GError) error = NULL;
    GVariant *reply =
        g_dbus_connection_call_sync(check->bus, SERVICE, path, interface, method, arguments,
                                    G_VARIANT_TYPE(reply_type), 0, -1, NULL, &error);

    if (!reply) {
        g_dbus_error_strip_remote_error(error);
        g_free(TAKE_AS(check->problem, g_strdup(error->message)));
    }
    return reply;
}

/* Returns the version of the package that @method lists, or NULL. */
static char *transact(Check *check, const char *method, GVariant *floating) {
    g_autoptr(GVariant) arguments = g_variant_ref_sink(floating);
    g_autoptr(GVariant) created =
        call(check, "/org/freedesktop/PackageKit", SERVICE, "CreateTransaction", NULL, "(o)");
    g_autoptr(GSource) timer = g_timeout_source_new_seconds(PATIENCE_S);
    const char *path;

    if (!created)
        return NULL;
    g_variant_get(created, "(&o)", &path);
    unsigned subscription = g_dbus_connection_signal_subscribe(
        check->bus, SERVICE, TRANSACTION, NULL, path, NULL, 0, on_signal, check, NULL);

    /* The hint tells PackageKit not to fetch new package lists, however old its own are. */
    G_GNUC_UNUSED g_autoptr(GVariant) hinted =
        call(check, path, TRANSACTION, "SetHints",
             g_variant_new_parsed("(['cache-age=4294967294'],)"), "()");
    g_autoptr(GVariant) started = call(check, path, TRANSACTION, method, arguments, "()");

    g_source_set_callback(timer, on_timeout, check, NULL);
    g_source_attach(timer, g_main_context_get_thread_default());
    for (check->finished = !started; !check->finished;)
        g_main_context_iteration(g_main_context_get_thread_default(), true);
    g_source_destroy(timer);
    g_dbus_connection_signal_unsubscribe(check->bus, subscription);
    return TAKE(check->version);
}

static char *find_verdict(Check *check) {
    g_autofree char *installed =
        transact(check, "Resolve", g_variant_new_parsed("(%t, [%s])", FILTER_INSTALLED, PACKAGE));
    g_autofree char *update =
        installed ? transact(check, "GetUpdates", g_variant_new("(t)", FILTER_NONE)) : NULL;
    g_autofree char *problem = check->problem;

    if (update)
        return g_strdup_printf("Version %s is available. Install it with your system's updates.",
                               update);
    if (problem)
        return g_strdup_printf(
            "PackageKit could not be asked (%s). Check with your package manager.", problem);
    if (installed)
        return g_strdup_printf("Version %s is the latest that your package manager knows of.",
                               installed);
    return g_strdup("Your package manager did not install gfxmon, so it knows of no updates.");
}

char *updates_check(void) {
    g_autofree char *address = g_dbus_address_get_for_bus_sync(G_BUS_TYPE_SYSTEM, NULL, NULL);
    g_autoptr(GMainContext) context = g_main_context_new();

    g_main_context_push_thread_default(context);
    g_autoptr(GDBusConnection) bus =
        g_dbus_connection_new_for_address_sync(address,
                                               G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                                   G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                               NULL, NULL, NULL);
    char *verdict =
        bus ? find_verdict(&(Check){bus})
            : g_strdup("The system bus cannot be reached. Check with your package manager.");
    g_main_context_pop_thread_default(context);
    return verdict;
}
