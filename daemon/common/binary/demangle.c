/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "daemon/common/binary/memory.h"

/* Turns Microsoft's "?draw@Scene@game@@..." into game::Scene::draw. Templates and operators stay as
 * they are. */
static char *demangle_microsoft(const char *symbol) {
    const char *end = strstr(symbol, "@@");
    char *name, *at;

    if (!end || memchr(symbol + 1, '?', end - symbol - 1))
        return must(strdup(symbol));
    for (at = name = must(calloc(2, end - symbol)); end > symbol;) {
        const char *before = memrchr(symbol, '@', end - symbol) ?: symbol;

        at = mempcpy(at == name ? at : stpcpy(at, "::"), before + 1, end - before - 1);
        end = before;
    }
    return name;
}

char *demangle(const char *symbol) {
    static const char *const suffixes[] = {"@",           ".cold",      ".part.", ".isra.",
                                           ".constprop.", ".lto_priv.", ".llvm."};

    if (symbol[0] == '?')
        return demangle_microsoft(symbol);

    _cleanup_(freep) char *bare = must(strdup(symbol));
    FOREACH_ARRAY (suffix, suffixes, COUNT_OF(suffixes)) {
        char *found = bare[0] ? strstr(bare + 1, *suffix) : NULL;

        if (found)
            *found = '\0';
    }
    return rust_demangle(bare, 0) ?: cplus_demangle_v3(bare, DMGL_ANSI) ?: TAKE(bare);
}
