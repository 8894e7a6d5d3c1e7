/* SPDX-License-Identifier: MIT */
/* The command completion prints a shell's completion script. The scripts know nothing about
 * gfxmon's commands: on each Tab they run `gfxmon completion words WORD...`, which prints the
 * candidates. */
#include <string.h>

#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/client/link.h"

#define FILES ":files"

EMBED_FILE(bash_script, "agent/cli/completions/gfxmon.bash");
EMBED_FILE(zsh_script, "agent/cli/completions/_gfxmon");
EMBED_FILE(fish_script, "agent/cli/completions/gfxmon.fish");

static void offer_captures(bool only_programs) {
    _cleanup_(catalog_clear) Catalog catalog = {};
    Places places;

    places_find(&places);
    catalog_load(&catalog, &places, NULL, &(Reason){});
    if (!only_programs)
        puts("last\n" FILES);
    FOREACH_ARRAY (head, catalog.heads, catalog.count) {
        puts(head->info.name);
        puts(head->info.title);
        if (!only_programs)
            printf("%s\t%s\n", head->info.id, head->info.title);
        if (!only_programs && head->label[0])
            printf("%s\t%s\n", head->label, head->info.title);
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

static void offer_argument(const Argument *argument) {
    Choice choice;

    for (size_t i = 0; argument->choice && (choice = argument->choice(i)).name; i++)
        printf("%s%s%s\n", choice.name, choice.description ? "\t" : "", choice.description ?: "");

    if (argument->completion == COMPLETE_FILES)
        puts(FILES);
    else if (argument->completion == COMPLETE_RUNNING_PROGRAMS)
        offer_running_programs();
    else if (argument->completion != COMPLETE_NOTHING)
        offer_captures(argument->completion == COMPLETE_RECORDED_PROGRAMS);
}

static bool is_option(const Option *option, const char *word) {
    return word[0] == '-' && (word[1] == '-' ? strcmp(word + 2, option->name) == 0
                                             : word[1] && word[1] == option->letter && !word[2]);
}

/* The last of @words is the one that is being typed. */
static void offer_for_command(const Command *command, char *const *words, int count) {
    /* bash passes the = of --format=frames as a word of its own. */
    const char *previous = words[count - 2 - (count > 2 && strcmp(words[count - 2], "=") == 0)];
    const Option *option;

    for (size_t i = 0; (option = command_option(command, i)); i++)
        if (option->argument && is_option(option, previous))
            break;

    if (option)
        offer_argument(option->argument);
    else if (words[count - 1][0] == '-')
        for (size_t i = 0; (option = command_option(command, i)); i++)
            printf("--%s\t%s\n", option->name, option->help);
    else if (command->operands)
        offer_argument(command->operands);
}

static void offer(char *const *words, int count) {
    if (count <= 1)
        for (const Command *command = commands; command->name; command++)
            printf("%s\t%s\n", command->name, command->summary);
    else if (command_find(words[0]))
        offer_for_command(command_find(words[0]), words, count);
}

int command_completion(const Invocation *invocation, Reason *why) {
    static const struct {
        const char *shell, *script;
    } scripts[] = {{"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}};

    if (strcmp(invocation->operands[0], "words") == 0) {
        offer(invocation->operands + 1, invocation->operand_count - 1);
        return 0;
    }
    FOREACH_ARRAY (each, scripts, COUNT_OF(scripts))
        if (strcmp(invocation->operands[0], each->shell) == 0 && invocation->operand_count == 1) {
            fputs(each->script, stdout);
            return 0;
        }
    return usage_error("completion", "completion takes bash, zsh or fish");
}
