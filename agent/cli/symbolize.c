/* SPDX-License-Identifier: MIT */
/* The command symbolize has gfxmon-symbolize name a capture's stacks, and shows what became of each
 * module. */
#include "agent/base/spawn.h"
#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/report/json.h"
#include "agent/report/table.h"
#include "agent/symbolize/protocol.h"
#include "daemon/common/paths.h"

static int ask(const Invocation *invocation, const char *capture, cJSON **answer, Reason *why) {
    const WordList *folders = &invocation->symbols;
    _cleanup_(freep) const char **words = calloc(folders->count + 4, sizeof(*words));
    _cleanup_(freep) char *output = NULL;
    char program[PATH_MAX] = "";

    if (!words)
        return reason_out_of_memory(why);
    path_of_sibling(program, SYMBOLIZE_PROGRAM);
    words[0] = program;
    words[1] = capture;
    memcpy(words + 2, folders->words, folders->count * sizeof(*words));
    words[2 + folders->count] = invocation->debuginfod ? SYMBOLIZE_SERVERS : NULL;

    int status = spawn_and_wait(words, NULL, &output, NULL);
    if (status < 0)
        return reason_set_errno(why, REASON_NOT_INSTALLED, status, "%s", program);
    if (!(*answer = cJSON_Parse(output)))
        return reason_set(why, REASON_CAPTURE_UNCHANGED, "%s was killed, or ran out of memory",
                          SYMBOLIZE_PROGRAM);
    if (!json_string(*answer, "code")[0])
        return 0;
    reason_from_value(why, *answer);
    return -ECANCELED;
}

static bool is_set(const cJSON *object, const char *key) {
    return cJSON_IsTrue(cJSON_GetObjectItem(object, key));
}

static void write_modules(const cJSON *modules) {
    _cleanup_(table_clear) TextTable table = {"lrrll"};

    table_add_heading(&table, "MODULE NAMED INLINED LINES FROM");
    FOREACH_JSON (module, modules) {
        const char *file = json_string(module, "debug_file");
        const char *code = json_string(cJSON_GetObjectItem(module, "reason"), "code");

        table_add(&table, "%s", json_string(module, "file"));
        table_add(&table, "%.0f of %.0f", json_number(module, "named"),
                  json_number(module, "functions"));
        table_add(&table, "%.0f", json_number(module, "inlined"));
        table_add(&table, "%s", is_set(module, "lines") ? "yes" : "no");
        table_add(&table, "%s%s%s%s%s", file, file[0] && code[0] ? " " : "", code[0] ? "(" : "",
                  code, code[0] ? ")" : "");
    }
    table_write(&table, stdout);
}

/* Most of the system's libraries have no debug file or no id, so the table is enough for those. Of
 * several reasons with one code, only the last is followed by the fix. */
static void write_reasons(const cJSON *modules) {
    for (ReasonCode code = 1; code < REASON_COUNT; code++) {
        Reason why = {};

        FOREACH_JSON (module, modules) {
            const cJSON *reason = cJSON_GetObjectItem(module, "reason");

            if (!json_is(reason, "code", reason_info(code)->name) ||
                (why.code && code == REASON_DEBUGINFOD_UNAVAILABLE) ||
                ((code == REASON_NO_DEBUG_FILE || code == REASON_NO_BUILD_ID) &&
                 !is_set(module, "own")))
                continue;
            if (why.code)
                fprintf(stderr, "gfxmon: %s\n", why.message);
            reason_from_value(&why, reason);
        }
        if (why.code)
            reason_print(&why, stderr);
    }
}

int command_symbolize(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *answer = NULL;
    char path[PATH_MAX];

    if (finder_resolve(invocation->operands[0], path, why) < 0 ||
        ask(invocation, path, &answer, why) < 0)
        return -ECANCELED;

    const cJSON *modules = cJSON_GetObjectItem(answer, "modules");
    int status = is_set(answer, "found") ? EXIT_SUCCESS : EXIT_FAILURE;
    if (!invocation->json) {
        write_modules(modules);
        printf("\n%s\n", is_set(answer, "changed") ? "What was found has been added to the capture."
                                                   : "Nothing was added to the capture.");
        fflush(stdout);
    }
    write_reasons(modules);
    return invocation->json && json_write(TAKE(answer), stdout, why) < 0 ? -ECANCELED : status;
}
