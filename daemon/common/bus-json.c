/* SPDX-License-Identifier: MIT */
#include "daemon/common/bus-json.h"

#include <string.h>

/* The types of the keys whose values are numbers or containers, which JSON does not determine. */
static const struct {
    const char *key, *signature;
} key_types[] = {
    /* Programs and captures */
    {"pid", "u"},
    {"uid", "u"},
    {"steam_app_id", "u"},
    {"launchers", "as"},
    {"apis", "as"},
    {"frames", "t"},
    {"launches", "t"},
    {"lost_events", "t"},
    {"fps", "d"},
    {"recent_ms", "ad"},
    /* Metrics */
    {"samples", "aa{sv}"},
    {"labels", "a{sv}"},
    {"value", "d"},
    /* Options */
    {"duration", "d"},
    /* Properties */
    {"Pid", "u"},
    {"OnlyTree", "u"},
};

/* Returns the D-Bus type of @member, which is a dictionary's entry or a property, or NULL. */
static const char *signature_of(const cJSON *member) {
    FOREACH_ARRAY (type, key_types, COUNT_OF(key_types))
        if (strcmp(type->key, member->string) == 0)
            return type->signature;
    if (cJSON_IsBool(member))
        return "b";
    return cJSON_IsString(member) ? "s" : NULL;
}

/* Appends @value, or its elements if it is an array, within a container of @type. @inner is the
 * signature of the contents. */
static bool append_container(DBusMessageIter *iter, int type, const char *inner,
                             const cJSON *value) {
    bool entry = type == DBUS_TYPE_DICT_ENTRY, ok = true;
    DBusMessageIter contents;

    if (!inner || !dbus_message_iter_open_container(iter, type, entry ? NULL : inner, &contents))
        return false;

    if (entry)
        ok = dbus_message_iter_append_basic(&contents, DBUS_TYPE_STRING, &value->string);
    if (type == DBUS_TYPE_ARRAY)
        for (const cJSON *item = value->child; ok && item; item = item->next)
            ok = cJSON_IsNull(item) || bus_append(&contents, inner, item);
    else
        ok = ok && bus_append(&contents, inner, value);

    if (!ok)
        dbus_message_iter_abandon_container(iter, &contents);
    return ok && dbus_message_iter_close_container(iter, &contents);
}

bool bus_append(DBusMessageIter *iter, const char *signature, const cJSON *value) {
    DBusBasicValue basic;

    if (!value)
        return false;

    switch (signature[0]) {
    case DBUS_TYPE_ARRAY:
        return append_container(iter, DBUS_TYPE_ARRAY, signature + 1, value);
    case DBUS_DICT_ENTRY_BEGIN_CHAR:
        return append_container(iter, DBUS_TYPE_DICT_ENTRY, "v", value);
    case DBUS_TYPE_VARIANT:
        return append_container(iter, DBUS_TYPE_VARIANT, signature_of(value), value);
    case DBUS_TYPE_STRING:
        /* libdbus would abort the process on invalid UTF-8. */
        if (!cJSON_IsString(value) || !dbus_validate_utf8(value->valuestring, NULL))
            return false;
        basic.str = value->valuestring;
        break;
    case DBUS_TYPE_BOOLEAN:
        basic.bool_val = cJSON_IsTrue(value);
        break;
    case DBUS_TYPE_UINT32:
        basic.u32 = (dbus_uint32_t)value->valuedouble;
        break;
    case DBUS_TYPE_UINT64:
        basic.u64 = (dbus_uint64_t)value->valuedouble;
        break;
    case DBUS_TYPE_DOUBLE:
        basic.dbl = value->valuedouble;
        break;
    default:
        return false;
    }
    return dbus_message_iter_append_basic(iter, signature[0], &basic);
}

/* Reads everything that is left at @iter into @container. */
static cJSON *read_all(DBusMessageIter *iter, cJSON *container) {
    for (; container && dbus_message_iter_get_arg_type(iter); dbus_message_iter_next(iter)) {
        DBusMessageIter entry = *iter;
        const char *key = "";

        if (dbus_message_iter_get_arg_type(iter) == DBUS_TYPE_DICT_ENTRY) {
            dbus_message_iter_recurse(iter, &entry);
            if (dbus_message_iter_get_arg_type(&entry) == DBUS_TYPE_STRING)
                dbus_message_iter_get_basic(&entry, &key);
            dbus_message_iter_next(&entry);
        }

        cJSON *item = bus_read(&entry);
        if (!(cJSON_IsObject(container) ? cJSON_AddItemToObject(container, key, item)
                                        : cJSON_AddItemToArray(container, item))) {
            cJSON_Delete(item);
            cJSON_Delete(TAKE(container));
        }
    }
    return container;
}

cJSON *bus_read(DBusMessageIter *iter) {
    int type = dbus_message_iter_get_arg_type(iter);
    DBusMessageIter contents;
    DBusBasicValue basic = {};

    /* A descriptor is skipped, because reading it would duplicate it. */
    if (dbus_type_is_container(type))
        dbus_message_iter_recurse(iter, &contents);
    else if (type != DBUS_TYPE_UNIX_FD && type != DBUS_TYPE_INVALID)
        dbus_message_iter_get_basic(iter, &basic);

    switch (type) {
    case DBUS_TYPE_VARIANT:
        return bus_read(&contents);
    case DBUS_TYPE_ARRAY:
        return read_all(&contents, dbus_message_iter_get_element_type(iter) == DBUS_TYPE_DICT_ENTRY
                                       ? cJSON_CreateObject()
                                       : cJSON_CreateArray());
    case DBUS_TYPE_STRING:
        return cJSON_CreateString(basic.str);
    case DBUS_TYPE_BOOLEAN:
        return cJSON_CreateBool(basic.bool_val != 0);
    case DBUS_TYPE_INT32:
        return cJSON_CreateNumber(basic.i32);
    case DBUS_TYPE_UINT32:
        return cJSON_CreateNumber(basic.u32);
    case DBUS_TYPE_UINT64:
        return cJSON_CreateNumber((double)basic.u64);
    case DBUS_TYPE_DOUBLE:
        return cJSON_CreateNumber(basic.dbl);
    default:
        return cJSON_CreateNull();
    }
}

cJSON *bus_read_arguments(DBusMessage *message) {
    DBusMessageIter iter;

    dbus_message_iter_init(message, &iter);
    return read_all(&iter, cJSON_CreateArray());
}
