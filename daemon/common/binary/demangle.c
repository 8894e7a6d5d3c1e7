/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/demangle.h"

#include <ctype.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "daemon/common/binary/memory.h"
#include "daemon/common/binary/microsoft-names.h"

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

/* Returns where the file's name begins in a @place like "/home/dev/game.cc:7:3". Nothing remains of
 * a path that has been cut off. */
static const char *skip_folders(const char *place) {
    const char *file = place, *at = place;

    for (; *at && !(*at == ':' && isdigit((unsigned char)at[1])); at++)
        if (*at == '/' || *at == '\\')
            file = at + 1;
    return *at || file == place ? file : at;
}

void name_remove_folders(char *name) {
    for (char *place = name; (place = strstr(place, " at "));) {
        const char *file = skip_folders(place += strlen(" at "));

        memmove(place, file, strlen(file) + 1);
    }
}
