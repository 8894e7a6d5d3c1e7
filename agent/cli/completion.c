/* SPDX-License-Identifier: MIT */
/* completion: the shells' scripts, and the words that those ask for with `completion words`. */
#include <string.h>

#include "agent/analysis/estimate.h"
#include "agent/cli/options.h"
#include "agent/client/finder.h"
#include "agent/client/link.h"
#include "agent/export/formats.h"

#define FILES ":files"

EMBED_FILE(bash_script, "agent/cli/completions/gfxmon.bash");
EMBED_FILE(zsh_script, "agent/cli/completions/_gfxmon");
EMBED_FILE(fish_script, "agent/cli/completions/gfxmon.fish");

static void offer_names(const char *const *names, size_t count) {
    FOREACH_ARRAY (name, names, count)
        puts(*name);
}

static void offer_captures(bool only_programs) {
    _cleanup_(catalog_clear) Catalog catalog = {};
    Places places;

    places_find(&places);
    catalog_load(&catalog, &places, NULL, &(Reason){});
    if (!only_programs)
        puts("last\n" FILES);
    FOREACH_ARRAY (head, catalog.heads, catalog.count) {
        puts(head->info.name);
        if (!only_programs)
            printf("%s\t%s\n", head->info.id, head->info.name);
        if (!only_programs && head->label[0])
            printf("%s\t%s\n", head->label, head->info.name);
    }
}

static void offer_running_programs(void) {
    _cleanup_(cJSON_Deletep) cJSON *programs = NULL;
    _cleanup_(link_close) Link link = {};
    Reason why;

    if (link_open_system(&link, &why) < 0 || link_call(&link, "ListPrograms", &programs, &why) < 0)
        return;
    FOREACH_JSON (program, programs)
        printf("%s\n%.0f\t%s\n", json_string(program, "name"), json_number(program, "pid"),
               json_string(program, "name"));
}

static void offer_values(int letter) {
    switch (letter) {
    case 'F':
        for (const ExportFormat *format = export_formats; format->name; format++)
            printf("%s\t%s\n", format->name, format->title);
        break;
    case 'M':
        FOREACH_ARRAY (info, metric_infos, METRICS)
            printf("%s\t%s\n", info->name, info->title);
        break;
    case 'y':
        offer_names(grouping_names, GROUPINGS);
        break;
    case 'C':
    case 'K':
        offer_names(counter_names + 1, COUNTER_COUNT - 1);
        break;
    default:
        if (strchr("oHBEcI", letter))
            puts(FILES);
    }
}

/* The synopsis says what a command takes. */
static void offer_arguments(const Command *command) {
    const char *synopsis = command->synopsis;

    if (strstr(synopsis, "CAPTURE")) {
        offer_captures(false);
    } else if (command->function == command_history) {
        offer_captures(true);
    } else if (strstr(synopsis, "NAME") && command->max_words) {
        offer_running_programs();
    } else if (strstr(synopsis, "CODE")) {
        for (ReasonCode code = REASON_NONE + 1; code < REASON_COUNT; code++)
            puts(reason_info(code)->name);
    } else if (strstr(synopsis, "FILE") && command->max_words) {
        puts(FILES);
    } else if (strchr(synopsis, '|') && command->max_words) {
        for (const char *at = synopsis + (synopsis[0] == '['); *at && *at != ']'; at++)
            putchar(*at == '|' ? '\n' : *at);
        putchar('\n');
    }
}

static const struct option *find_option(const char *word) {
    for (const struct option *option = long_options; option->name; option++)
        if (word[0] == '-' && (word[1] == '-' ? strcmp(word + 2, option->name) == 0
                                              : word[1] == option->val && !word[2]))
            return option;
    return NULL;
}

/* The last word is the one that is being typed. bash makes a word of the = in --format=frames. */
static void offer(char *const *words, int count) {
    const Command *command = count > 1 ? command_find(words[0]) : NULL;
    int before = count - 2 - (count > 2 && strcmp(words[count - 2], "=") == 0);

    if (count <= 1)
        for (command = commands; command->name; command++)
            printf("%s\t%s\n", command->name, command->summary);
    if (!command || !command->name)
        return;

    const struct option *option = find_option(words[before]);
    if (option && option->has_arg) {
        offer_values(option->val);
    } else if (words[count - 1][0] == '-') {
        for (option = long_options; option->name; option++)
            if (strchr("jh", option->val) || strchr(command->options, option->val))
                printf("--%s\n", option->name);
    } else {
        offer_arguments(command);
    }
}

int command_completion(const Invocation *invocation, Reason *why) {
    static const struct {
        const char *shell, *script;
    } scripts[] = {{"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}};

    if (strcmp(invocation->words[0], "words") == 0) {
        offer(invocation->words + 1, invocation->word_count - 1);
        return 0;
    }
    FOREACH_ARRAY (each, scripts, COUNT_OF(scripts))
        if (strcmp(invocation->words[0], each->shell) == 0 && invocation->word_count == 1) {
            fputs(each->script, stdout);
            return 0;
        }
    return usage_error("completion", "completion takes bash, zsh or fish");
}
