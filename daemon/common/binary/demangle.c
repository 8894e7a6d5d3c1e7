/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/demangle.h"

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
