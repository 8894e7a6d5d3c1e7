/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/pdb-types.h"

#include "daemon/common/binary/memory.h"

#define STREAM_TYPES 2
#define STREAM_IDS 4

/* These are the kinds of records, under their names in Microsoft's cvinfo.h. */
enum {
    LF_CLASS = 0x1504,
    LF_STRUCTURE = 0x1505,
    LF_UNION = 0x1506,
    LF_INTERFACE = 0x1519,
    LF_FUNC_ID = 0x1601,
    LF_MFUNC_ID = 0x1602,
    LF_SUBSTR_LIST = 0x1604,
    LF_STRING_ID = 0x1605,
    LF_CLASS2 = 0x1608,
    LF_STRUCTURE2 = 0x1609,
    LF_INTERFACE2 = 0x160b,

    LF_CHAR = 0x8000,
    LF_SHORT,
    LF_USHORT,
    LF_LONG,
    LF_ULONG,
};

#define NAME_BYTES_MAX 4096
#define SUBSTRINGS_MAX 16

static TypeTable open_table(const Msf *msf, uint32_t number) {
    Stream stream = msf_stream(msf, number), hashes = msf_stream(msf, stream_u16(&stream, 20));

    return (TypeTable){stream,
                       stream_copy(&hashes, stream_u32(&stream, 40), stream_u32(&stream, 44))};
}

void pdb_types_init(PdbTypes *types, const Msf *msf) {
    *types = (PdbTypes){open_table(msf, STREAM_TYPES), open_table(msf, STREAM_IDS)};
}

void pdb_types_free(PdbTypes *types) {
    bytes_free(&types->types.signposts);
    bytes_free(&types->ids.signposts);
}

/* Records differ in length, so this walks to @index from the last signpost before it. */
static Bytes copy_record(const TypeTable *table, uint32_t index) {
    const Stream *stream = &table->stream;
    uint64_t first = stream_u32(stream, 4), at = first;
    uint32_t here = stream_u32(stream, 8);

    if (index < here || index >= stream_u32(stream, 12))
        return (Bytes){};
    for (size_t low = 0, high = table->signposts.size / 8; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (bytes_u32(table->signposts, 8 * middle) <= index) {
            here = bytes_u32(table->signposts, 8 * middle);
            at = first + bytes_u32(table->signposts, 8 * middle + 4);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (uint16_t length; here < index && (length = stream_u16(stream, at)); here++)
        at += 2 + length;
    return stream_copy_record(stream, at);
}

/* A small number stands for itself. A larger one follows a word that tells its type. */
static uint64_t skip_number(Bytes record, uint64_t at) {
    uint16_t kind = bytes_u16(record, at);

    return at + 2 +
           (kind < LF_CHAR      ? 0
            : kind == LF_CHAR   ? 1
            : kind <= LF_USHORT ? 2
            : kind <= LF_ULONG  ? 4
                                : 8);
}

static const char *name_of_class(Bytes record) {
    switch (bytes_u16(record, 2)) {
    case LF_CLASS:
    case LF_STRUCTURE:
    case LF_INTERFACE:
        return bytes_text(record, skip_number(record, 20));
    case LF_UNION:
        return bytes_text(record, skip_number(record, 12));
    case LF_CLASS2:
    case LF_STRUCTURE2:
    case LF_INTERFACE2:
        return bytes_text(record, skip_number(record, 22));
    default:
        return "";
    }
}

/* Microsoft's compiler calls an anonymous namespace "?A0x" and a hash here. That is replaced by
 * what a function that was not inlined has in its name, so that the two are one function. */
static void append(char name[NAME_BYTES_MAX], const char *text) {
    while (*text) {
        size_t used = strlen(name);
        const char *anonymous = strstr(text, "?A0x");
        int length = (int)(anonymous ? (size_t)(anonymous - text) : strlen(text));

        snprintf(name + used, NAME_BYTES_MAX - used, "%.*s%s", length, text,
                 anonymous ? "`anonymous namespace'" : "");
        text = anonymous ? anonymous + 4 + strspn(anonymous + 4, "0123456789abcdef") : "";
    }
}

static const char *text_of_string(Bytes record) {
    return bytes_u16(record, 2) == LF_STRING_ID ? bytes_text(record, 8) : "";
}

/* A long string refers to a list of the strings that come before its own text. */
static void append_namespace(char name[NAME_BYTES_MAX], const TypeTable *ids, uint32_t id) {
    _cleanup_(bytes_free) Bytes string = copy_record(ids, id);
    _cleanup_(bytes_free) Bytes list = copy_record(ids, bytes_u32(string, 4));
    uint32_t count = bytes_u16(list, 2) == LF_SUBSTR_LIST ? bytes_u32(list, 4) : 0;

    for (uint64_t i = 0; i < MIN(count, SUBSTRINGS_MAX); i++) {
        _cleanup_(bytes_free) Bytes part = copy_record(ids, bytes_u32(list, 8 + 4 * i));

        append(name, text_of_string(part));
    }
    append(name, text_of_string(string));
}

/* Returns what follows the last "::" outside a template's arguments. */
static const char *skip_scopes(const char *name) {
    const char *last = name;

    for (int depth = 0; *name; name++) {
        depth += (*name == '<') - (*name == '>');
        if (!depth && name[0] == ':' && name[1] == ':')
            last = name + 2;
    }
    return last;
}

/* Microsoft's compiler has placeholders for the names of constructors and destructors. LLVM gives
 * the body of a lambda no name, and its class then stands for it. */
static void append_method(char name[NAME_BYTES_MAX], const char *class, const char *method) {
    bool destructs = strcmp(method, "{dtor}") == 0;

    append(name, class);
    append(name, class[0] && method[0] ? "::" : "");
    append(name, destructs ? "~" : "");
    append(name, destructs || strcmp(method, "{ctor}") == 0 ? skip_scopes(class) : method);
}

char *pdb_types_name_function(const PdbTypes *types, uint32_t id) {
    _cleanup_(bytes_free) Bytes function = copy_record(&types->ids, id);
    char name[NAME_BYTES_MAX] = "";

    if (bytes_u16(function, 2) == LF_FUNC_ID && bytes_text(function, 12)[0]) {
        append_namespace(name, &types->ids, bytes_u32(function, 4));
        append(name, name[0] ? "::" : "");
        append(name, bytes_text(function, 12));
    } else if (bytes_u16(function, 2) == LF_MFUNC_ID) {
        _cleanup_(bytes_free) Bytes class = copy_record(&types->types, bytes_u32(function, 4));

        append_method(name, name_of_class(class), bytes_text(function, 12));
    }
    return name[0] ? must(strdup(name)) : NULL;
}
