/* SPDX-License-Identifier: MIT */
/* The members of the daemon's bus object, declared once. These tables route each call to its
 * method, give the types of its arguments and its reply, and make the introspection data. */
#include "daemon/bus/call.h"

#define ARGUMENTS_MAX 3

typedef struct Argument {
    const char *type, *name;
} Argument;

typedef struct Member {
    enum {
        METHOD,
        SIGNAL,
        PROPERTY,
        CONSTANT, /* a property that cannot be set and never changes */
    } kind;
    const char *name;
    CallStep *step; /* a method's first step, or NULL if libdbus answers it */
    Argument arguments[ARGUMENTS_MAX];
    Argument result; /* a method's reply, or a property's value */
} Member;

static CallStep method_introspect;

static const Member monitor_members[] = {
    {METHOD, "Attach", method_attach, {{"u", "pid"}, {"a{sv}", "options"}}, {"a{sv}", "capture"}},
    {METHOD, "AttachByName", method_attach, .arguments = {{"s", "name"}, {"a{sv}", "options"}},
     .result = {"a{sv}", "capture"}},
    {METHOD, "Detach", method_detach, {{"u", "pid"}}, {"a{sv}", "capture"}},
    {METHOD, "DetachByName", method_detach, {{"s", "name"}}, {"a{sv}", "capture"}},
    {METHOD, "BeginRun", method_begin_run, {{"u", "pid"}, {"a{sv}", "options"}}, {"s", "run"}},
    {METHOD, "AddToRun", method_add_to_run, {{"u", "pid"}}},
    {METHOD, "EndRun", method_end_run},
    {METHOD, "Mark", method_mark, {{"s", "text"}}, {"u", "captures"}},
    {METHOD, "ListPrograms", method_list_programs, {}, {"aa{sv}", "programs"}},
    {METHOD, "GetMetrics", method_get_metrics, {}, {"aa{sv}", "metrics"}},
    {METHOD, "ResolvePid", method_resolve_pid, {{"h", "pidfd"}}, {"u", "pid"}},
    {METHOD, "Ignore", method_ignore, {{"s", "pattern"}}},
    {METHOD, "Unignore", method_ignore, {{"s", "pattern"}}},
    {METHOD, "ListRules", method_list_rules, {}, {"aa{sv}", "rules"}},
    {METHOD, "Reload", method_reload},
    {METHOD, "Check", method_check, {}, {"aa{sv}", "checks"}},
    {METHOD, "Diagnose", method_diagnose, {{"u", "pid"}}, {"aa{sv}", "checks"}},
    {METHOD, "DiagnoseByName", method_diagnose, {{"s", "name"}}, {"aa{sv}", "checks"}},
    {METHOD, "Reset", method_reset},
    {METHOD, "Sync", call_settle},
    {METHOD, "Subscribe", method_subscribe},
    {PROPERTY, "AutoDetect", .result = {"b"}},
    {CONSTANT, "Version", .result = {"s"}},
    {CONSTANT, "Pid", .result = {"u"}},
    {CONSTANT, "OnlyTree", .result = {"u"}},
    {CONSTANT, "CaptureDirectory", .result = {"s"}},
    {CONSTANT, "LogPath", .result = {"s"}},
    {SIGNAL, "CaptureStarted", .arguments = {{"a{sv}", "capture"}}},
    {SIGNAL, "CaptureFinished", .arguments = {{"a{sv}", "capture"}}},
    {SIGNAL, "LogEntry", .arguments = {{"a{sv}", "entry"}}},
};

static const Member properties_members[] = {
    {METHOD, "Get", method_get, {{"s", "interface_name"}, {"s", "property_name"}}, {"v", "value"}},
    {METHOD, "GetAll", method_get, {{"s", "interface_name"}}, {"a{sv}", "properties"}},
    {METHOD, "Set", method_set, {{"s", "interface_name"}, {"s", "property_name"}, {"v", "value"}}},
    {SIGNAL, "PropertiesChanged",
     .arguments = {{"s", "interface_name"},
                   {"a{sv}", "changed_properties"},
                   {"as", "invalidated_properties"}}},
};

static const Member introspectable_members[] = {
    {METHOD, "Introspect", method_introspect, {}, {"s", "xml_data"}},
};

static const Member peer_members[] = {
    {METHOD, "Ping"},
    {METHOD, "GetMachineId", .result = {"s", "machine_uuid"}},
};

static const struct {
    const char *name;
    const Member *members;
    size_t count;
} interfaces[] = {
    {MONITOR_INTERFACE, monitor_members, COUNT_OF(monitor_members)},
    {DBUS_INTERFACE_PROPERTIES, properties_members, COUNT_OF(properties_members)},
    {DBUS_INTERFACE_INTROSPECTABLE, introspectable_members, COUNT_OF(introspectable_members)},
    {DBUS_INTERFACE_PEER, peer_members, COUNT_OF(peer_members)},
};

static void write_argument(FILE *out, const Argument *argument, const char *direction) {
    if (argument->name)
        fprintf(out, "      <arg name=\"%s\" type=\"%s\" direction=\"%s\"/>\n", argument->name,
                argument->type, direction);
}

static void write_member(FILE *out, const Member *member) {
    static const char *const elements[] = {"method", "signal", "property", "property"};

    fprintf(out, "    <%s name=\"%s\"", elements[member->kind], member->name);
    if (member->kind == PROPERTY || member->kind == CONSTANT)
        fprintf(out, " type=\"%s\" access=\"%s\"", member->result.type,
                member->kind == CONSTANT ? "read" : "readwrite");
    fputs(">\n", out);

    FOREACH_ARRAY (argument, member->arguments, ARGUMENTS_MAX)
        write_argument(out, argument, member->kind == METHOD ? "in" : "out");
    write_argument(out, &member->result, "out");
    if (member->kind == CONSTANT)
        fputs("      <annotation name=\"org.freedesktop.DBus.Property.EmitsChangedSignal\""
              " value=\"const\"/>\n",
              out);
    fprintf(out, "    </%s>\n", elements[member->kind]);
}

bool server_write_introspection(FILE *out) {
    fputs(DBUS_INTROSPECT_1_0_XML_DOCTYPE_DECL_NODE "<node>\n", out);
    FOREACH_ARRAY (interface, interfaces, COUNT_OF(interfaces)) {
        fprintf(out, "  <interface name=\"%s\">\n", interface->name);
        FOREACH_ARRAY (member, interface->members, interface->count)
            write_member(out, member);
        fputs("  </interface>\n", out);
    }
    fputs("</node>\n", out);
    return fflush(out) == 0 && !ferror(out);
}

static void method_introspect(Call *call) {
    _cleanup_(freep) char *xml = NULL;
    size_t size;
    _cleanup_(fclosep) FILE *out = open_memstream(&xml, &size);

    call_reply(call, out && server_write_introspection(out) ? cJSON_CreateString(xml) : NULL);
}

/* D-Bus lets a caller leave out the interface. */
static const Member *find_method(DBusMessage *message) {
    const char *wanted = dbus_message_get_interface(message);

    FOREACH_ARRAY (interface, interfaces, COUNT_OF(interfaces))
        FOREACH_ARRAY (member, interface->members, interface->count)
            if (member->step && dbus_message_has_member(message, member->name) &&
                (!wanted || strcmp(wanted, interface->name) == 0))
                return member;
    return NULL;
}

void call_dispatch(Call *call) {
    const Member *method = find_method(call->message);
    const char *signature = dbus_message_get_signature(call->message);
    char expected[32], problem[400];

    if (!method) {
        call_refuse(call, DBUS_ERROR_UNKNOWN_METHOD, "is not a method of this interface");
        return;
    }

    FORMAT(expected, "%s%s%s", method->arguments[0].type ?: "", method->arguments[1].type ?: "",
           method->arguments[2].type ?: "");
    if (strcmp(signature, expected) != 0) {
        FORMAT(problem, "takes the signature \"%s\", not \"%s\"", expected, signature);
        call_refuse(call, DBUS_ERROR_INVALID_ARGS, problem);
    } else if (!(call->arguments = bus_read_arguments(call->message))) {
        call_give_up_because(call, REASON_OUT_OF_RESOURCES, "reading the call");
    } else {
        call->reply_type = method->result.type;
        call->step = method->step;
    }
}
