/* SPDX-License-Identifier: MIT */
#include "agent/isa/mix.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "agent/isa/tool.h"

const char *const mix_names[MIX_KINDS] = {"vector", "scalar", "global", "constant",
                                          "local",  "branch", "wait"};

/* An instruction's line begins with a tab. In PTX a predicate may follow, and the operands of a
 * call have lines of their own, which end in a comma or in nothing. */
Mix mix_count(const char *assembly, const MixRule *rules) {
    Mix mix = {};

    FOREACH_LINE(line, assembly) {
        const char *at = line + strspn(line, "\t");
        const MixRule *rule = rules;
        char mnemonic[64];

        if (*at == '@')
            at += strcspn(at, " \n") + (at[strcspn(at, " \n")] == ' ');

        int length = (int)strcspn(at, " \t;,\n");
        if (*line != '\t' || !islower((unsigned char)*at) || at[length] == ',' ||
            strncmp(at, "param", strlen("param")) == 0)
            continue;
        FORMAT(mnemonic, "%.*s", length, at);
        while (fnmatch(rule->pattern, mnemonic, FNM_EXTMATCH) != 0)
            rule++;
        mix.counts[rule->kind]++;
        mix.total++;
    }
    return mix;
}
