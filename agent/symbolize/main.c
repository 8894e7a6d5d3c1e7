/* SPDX-License-Identifier: MIT */
/* gfxmon-symbolize gives a capture's stacks their names from debug files, for `gfxmon symbolize`
 * and the window. It is a program of its own so that those need not load the libraries for that. It
 * prints JSON: either what became of each module, or a reason. */
#include <err.h>
#include <signal.h>
#include <sys/prctl.h>

#include "agent/history/history.h"
#include "agent/symbolize/naming.h"
#include "agent/symbolize/protocol.h"
#include "agent/symbolize/revision.h"
#include "agent/symbolize/search.h"
#include "daemon/common/binary/memory.h"
#include "daemon/common/json.h"
#include "daemon/common/text.h"

typedef struct Tally {
    size_t functions, unnamed, inlined;
    bool has_lines;
} Tally;

static void add_escaped(cJSON *object, const char *key, const char *text) {
    _cleanup_(freep) char *escaped = must(text_escape_copy(text ?: ""));

    json_add_text(object, key, escaped);
}

/* Counts each module's functions. Those that are only ever inlined are counted apart. */
static Tally *count_functions(const StackTree *tree) {
    Tally *tallies = must(calloc(tree->module_count, sizeof(*tallies)));
    _cleanup_(freep) bool *is_counted = must(calloc(tree->function_count, sizeof(bool)));

    for (int inlined = 0; inlined < 2; inlined++)
        FOREACH_ARRAY (call, tree->calls, tree->call_count) {
            Tally *tally = &tallies[call->module];

            tally->has_lines |= call->line != 0;
            if (call->is_inlined != inlined || TAKE_AS(is_counted[call->function], true))
                continue;
            ++*(inlined ? &tally->inlined : &tally->functions);
            tally->unnamed += tree_lacks_name(&tree->functions[call->function]);
        }
    return tallies;
}

/* Returns whether the program's own code has functions without a name. */
static bool add_modules(cJSON *list, const StackTree *tree) {
    _cleanup_(freep) Tally *tallies = count_functions(tree);
    bool lacks_names = false;

    FOREACH_ARRAY (module, tree->modules + 1, tree->module_count - 1) {
        const Tally *tally = &tallies[module - tree->modules];
        cJSON *object = json_add_object(list);

        add_escaped(object, "file", module->file);
        add_escaped(object, "build_id", module->build_id);
        cJSON_AddBoolToObject(object, "own", module->is_own);
        add_escaped(object, "debug_file", module->debug_file);
        cJSON_AddNumberToObject(object, "functions", (double)tally->functions);
        cJSON_AddNumberToObject(object, "named", (double)(tally->functions - tally->unnamed));
        cJSON_AddNumberToObject(object, "inlined", (double)tally->inlined);
        cJSON_AddBoolToObject(object, "lines", tally->has_lines);
        if (module->why.code)
            json_add_reason(cJSON_AddObjectToObject(object, "reason"), &module->why);
        else
            cJSON_AddNullToObject(object, "reason");
        lacks_names |= module->is_own && tally->unnamed;
    }
    return lacks_names;
}

static int prepare_search(Search *search, char **words, Reason *why) {
    for (; *words; words++)
        if (strcmp(*words, SYMBOLIZE_SERVERS) == 0) {
            if (servers_open(&search->servers, why) < 0)
                return -ECANCELED;
        } else if (strcmp(*words, SYMBOLIZE_FOLDER) == 0 && words[1]) {
            if (debug_files_add_tree(&search->files, *++words, why) < 0)
                return -ECANCELED;
        }
    return 0;
}

static int save(Revision *revision, const Naming *naming, const StackTree *old, Reason *why) {
    if (revision_open(revision, why) < 0)
        return -ECANCELED;
    tree_write(&naming->tree, naming->stack_ids, old->call_count, &revision->writer);
    return revision_commit(revision, why);
}

static int symbolize(cJSON *result, const char *path, char **words, Reason *why) {
    _cleanup_(revision_clear) Revision revision;
    StackTree tree;
    Search search = {&tree};
    Naming naming;

    if (revision_begin(&revision, path, why) < 0 || tree_read(&tree, revision.path, why) < 0)
        return -ECANCELED;
    if (tree.module_count == 1)
        return reason_set(why, REASON_NO_ADDRESSES, "%s %s", path,
                          tree.call_count > 1 ? "has format 1" : "has no stacks");
    if (prepare_search(&search, words, why) < 0)
        return -ECANCELED;

    FOREACH_ARRAY (module, tree.modules, tree.module_count)
        search_module(&search, module);
    naming_apply(&naming, &tree);
    if (naming.has_changed && save(&revision, &naming, &tree, why) < 0)
        return -ECANCELED;

    /* Names can change the causes of stutters. An earlier run may have been killed before this. */
    if (history_renew(revision.path, why) < 0)
        reason_print(why, stderr);

    cJSON_AddStringToObject(result, "id", revision.head.info.id);
    cJSON_AddBoolToObject(result, "changed", naming.has_changed);
    bool lacks_names = add_modules(cJSON_AddArrayToObject(result, "modules"), &naming.tree);
    cJSON_AddBoolToObject(result, "found", search.has_helped || !lacks_names);
    return 0;
}

int main(int argc, char **argv) {
    cJSON *result = must(cJSON_CreateObject());
    Reason why;

    if (argc < 2 || strcmp(argv[1], "--help") == 0)
        errx(2, "this is a helper that `gfxmon symbolize` starts; see gfxmon(1)");
    text_init();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (symbolize(result, argv[1], argv + 2, &why) < 0)
        json_add_reason(result, &why);
    puts(must(cJSON_PrintUnformatted(result)));

    /* The trees are not freed, which a leak checker's exit handler would take for a fault. */
    _exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
