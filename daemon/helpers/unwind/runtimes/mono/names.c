/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/names.h"

#include <fnmatch.h>
#include <string.h>

#define MODULE "[Mono]"
#define NESTING_MAX 8
#define SPELLING_SIZE (4 * MONO_NAME_SIZE)

/* These assemblies are the class library, and the engines and bindings that games are built on. */
#define LIBRARY_ASSEMBLIES                                                                          \
    "@(mscorlib|netstandard|@(System|I18N|UnityEngine|UnityEditor)?(.*)|@(Mono|Microsoft|Unity).*|" \
    "MonoGame.Framework*|FNA|OpenTK?(.*)|SDL[23]-CS|Tao.*|GodotSharp*|*-sharp|Newtonsoft.Json)"

/* An image that was compiled ahead of time also has the library's generic methods that it uses. */
#define LIBRARY_CLASSES "@(System|UnityEngine).*"

/* A method's flags follow its name. The kinds of wrapper up to the one that calls native code have
 * had the same numbers since Mono 2.0. */
#define FLAGS_WRAPPER(flags) ((flags) >> 2 & 0x1f)
#define FLAG_DYNAMIC (1 << 9)
#define WRAPPER_TO_NATIVE 6

/* This is how the description of a trampoline (MonoTrampInfo) begins. */
typedef struct Trampoline {
    uint64_t code;
    uint32_t code_bytes;
    uint64_t name;
} Trampoline;

/* A Plain is a name that is being put together. */
typedef struct Plain {
    char text[SPELLING_SIZE];
    char origin[SPELLING_SIZE]; /* the method that the compiler made this one from, if any */
    bool is_lambda;
} Plain;

static void append(char text[SPELLING_SIZE], const char *separator, const char *part, size_t size) {
    size_t used = strlen(text);

    snprintf(text + used, SPELLING_SIZE - used, "%s%.*s", used ? separator : "", (int)size, part);
}

/* Returns the length of @text before the first of @ends that is not within angle brackets. */
static size_t length_before(const char *text, const char *ends) {
    size_t length = 0;

    for (int depth = 0; text[length] && (depth > 0 || !strchr(ends, text[length])); length++)
        depth += (text[length] == '<') - (text[length] == '>');
    return length;
}

/* The compiler's names have the form <Origin>K__Rest, where the letter K says what it has made.
 * The origin is empty in some, and is itself such a name in an asynchronous lambda. */
static void take_generated(Plain *plain, const char *part) {
    const char *origin = part + strspn(part, "<");
    size_t length = length_before(origin, ">");
    const char *kind = origin + length + (origin[length] == '>');

    if (length) {
        plain->origin[0] = '\0';
        append(plain->origin, "", origin, length);
    }
    if (strncmp(kind, "g__", strlen("g__")) == 0)
        append(plain->origin, ".", kind + strlen("g__"), strcspn(kind + strlen("g__"), "|>/:"));
    plain->is_lambda |= kind[0] == 'b' || kind[0] == 'm';
}

/* Type arguments are left out, because one piece of code serves many. */
static void make_plain(Plain *plain, const char *spelling) {
    const char *part = spelling;
    size_t length;

    for (; part[length = length_before(part, "/:")]; part += length + 1)
        if (part[0] == '<' && part != spelling)
            take_generated(plain, part);
        else
            append(plain->text, ".", part, length ? 1 + strcspn(part + 1, "`</:") : 0);

    if (part[0] == '<')
        take_generated(plain, part);
    else if (plain->origin[0] && strcmp(part, "MoveNext") != 0)
        append(plain->origin, ".", part, length);

    if (plain->origin[0])
        append(plain->text, ".", plain->origin, strlen(plain->origin));
    else if (part[0] != '<')
        append(plain->text, ".", part, length);
    if (plain->is_lambda)
        append(plain->text, " ", "[lambda]", strlen("[lambda]"));
}

CodeRole names_role_of(const char *assembly) {
    return fnmatch(LIBRARY_ASSEMBLIES, assembly, FNM_EXTMATCH) == 0 ? CODE_SYSTEM : CODE_OWN;
}

Spot *names_of_spelling(Space *space, const char *spelling, const char *assembly) {
    bool is_library = fnmatch(LIBRARY_CLASSES, spelling, FNM_EXTMATCH) == 0;
    Plain plain = {};

    make_plain(&plain, spelling);
    return space_label(space, &(Label){plain.text[0] ? plain.text : "[unnamed method]", MODULE,
                                       .role = is_library ? CODE_SYSTEM : names_role_of(assembly)});
}

static Spot *with_kind(Space *space, const char *name, const char *kind, CodeRole role) {
    char text[SPELLING_SIZE];

    FORMAT(text, "%s%s[%s]", name, name[0] ? " " : "", kind);
    return space_label(space, &(Label){text, MODULE, .role = role});
}

Spot *names_of_glue(Space *space, const char *name, const char *kind) {
    return with_kind(space, name, kind, CODE_SYSTEM);
}

static bool read_text(const Layout *layout, uint64_t base, Member member,
                      char out[MONO_NAME_SIZE]) {
    return layout_text(layout, layout_member(layout, base, member), out);
}

static bool spell_class(const Layout *layout, uint64_t class, int depth, char out[SPELLING_SIZE]) {
    uint64_t outer = layout_member(layout, class, CLASS_OUTER);
    char name[MONO_NAME_SIZE];

    if (outer ? depth == NESTING_MAX || !spell_class(layout, outer, depth + 1, out)
              : !read_text(layout, class, CLASS_NAMESPACE, out))
        return false;
    if (!read_text(layout, class, CLASS_NAME, name) || !name[0])
        return false;
    append(out, outer ? "/" : ".", name, strlen(name));
    return true;
}

static Spot *read_method(const Layout *layout, Space *space, uint64_t method, bool *is_dynamic) {
    uint64_t class = layout_member(layout, method, METHOD_CLASS);
    uint64_t flags = layout_peek(layout, method + layout->offsets[METHOD_NAME] + sizeof(uint64_t),
                                 sizeof(uint16_t));
    char name[MONO_NAME_SIZE], assembly[MONO_NAME_SIZE], spelling[SPELLING_SIZE];
    Plain plain = {};

    *is_dynamic = flags & FLAG_DYNAMIC;
    if (!read_text(layout, method, METHOD_NAME, name) || !spell_class(layout, class, 0, spelling) ||
        !read_text(layout, layout_member(layout, class, CLASS_IMAGE), IMAGE_NAME, assembly))
        return NULL;

    /* The class of a dynamic method only says whose private members it may use. */
    if (*is_dynamic && FLAGS_WRAPPER(flags) > WRAPPER_TO_NATIVE)
        return with_kind(space, name, "dynamic method", CODE_OWN);

    append(spelling, ":", name, strlen(name));
    if (!FLAGS_WRAPPER(flags))
        return names_of_spelling(space, spelling, assembly);
    make_plain(&plain, spelling);
    return names_of_glue(space, plain.text, "wrapper");
}

/* A trampoline is told from a method by its description, which repeats where the code is. */
Spot *names_read(const Layout *layout, Space *space, const TableEntry *entry, bool *is_dynamic) {
    Trampoline trampoline = {};
    char name[MONO_NAME_SIZE];

    *is_dynamic = false;
    if (pread(layout->memory, &trampoline, sizeof(trampoline), (off_t)entry->owner) < 0 ||
        trampoline.code != entry->code.start ||
        trampoline.code + trampoline.code_bytes != entry->code.end)
        return read_method(layout, space, entry->owner, is_dynamic);
    return names_of_glue(space, layout_text(layout, trampoline.name, name) ? name : "",
                         "trampoline");
}
