/* SPDX-License-Identifier: MIT */
#include "daemon/policy/policy.h"

#include <inttypes.h>
#include <string.h>

/* clang-format off */
/* Valve's anti-cheat has no library of its own, so its games are known by name and Steam app id. */
static const char *const anti_cheat_games[] = {
    "cs2", "csgo_linux64", "cstrike_linux64", "dota2", "tf_linux64", "deadlock.exe",
    "10", "240", "440", "550", "570", "730", "1422450",
};

/* These launchers are Easy Anti-Cheat's and BattlEye's. The patterns allow for the name of a
 * launcher that has ended being cut off at 15 bytes. */
static const char *const anti_cheat_launchers[] = {
    "start_protected*", "easyanticheat*", "*_eac.*", "belauncher*", "*_be.*",
};
/* clang-format on */

/* These are all the names by which a rule can match a program. */
typedef struct Names {
    char steam_app_id[24];
    char unwrapped[2][PROCESS_NAME_SIZE];
    const char *all[10];
} Names;

/* A package that puts a script in a program's place gives the program itself another name. NixOS
 * makes it .NAME-wrapped, and adds a dot and a suffix, or an underscore, for each further script.
 * Guix makes it .NAME-real, and Debian NAME.real. This removes all that. */
static void unwrap(char out[PROCESS_NAME_SIZE], const char *name) {
    static const char *const suffixes[] = {"-wrapped", "-unwrapped", "-real", ".real"};

    snprintf(out, PROCESS_NAME_SIZE, "%s", name + strspn(name, "."));
    FOREACH_ARRAY (suffix, suffixes, COUNT_OF(suffixes)) {
        char *found = strstr(out, *suffix);

        if (found && (name[0] == '.' || strcmp(found, *suffix) == 0))
            *found = '\0';
    }
}

static void names_init(Names *names, const Process *process, const Identity *identity) {
    *names = (Names){.all = {identity->name, process->name, process->alias, process->executable,
                             basename(process->executable), identity->origin.flatpak_id,
                             names->steam_app_id, names->unwrapped[0], names->unwrapped[1]}};
    unwrap(names->unwrapped[0], identity->name);
    unwrap(names->unwrapped[1], process->name);
    if (identity->origin.steam_app_id)
        FORMAT(names->steam_app_id, "%" PRId64, identity->origin.steam_app_id);
}

bool policy_fits(const char *pattern, const Process *process, const Identity *identity) {
    Names names;

    names_init(&names, process, identity);
    return rule_fits(pattern, names.all);
}

const Rule *policy_match(const Rules *rules, const Process *process, const Identity *identity) {
    Names names;

    names_init(&names, process, identity);
    return rules_match(rules, names.all);
}

static bool launched_by(const Origin *origin, const char *pattern) {
    FOREACH_ARRAY (launcher, origin->launchers, LAUNCHERS_MAX)
        if (rule_fits(pattern, (const char *[]){*launcher, NULL}))
            return true;
    return false;
}

bool policy_needs_identity(const Policy *policy, const Process *process, const Origin *origin) {
    return identity_is_interpreter(basename(process->executable)) ||
           launched_by(origin, "steam*") || launched_by(origin, "reaper") ||
           origin->launchers[LAUNCHERS_MAX - 1][0] || policy->config->rules.count ||
           preferences_get_rules(policy->preferences, process->owner)->count;
}

int policy_check_anti_cheat(const Process *process, const Identity *identity, Reason *why) {
    const char *name = identity_name(identity, process);
    Names names;

    names_init(&names, process, identity);
    FOREACH_ARRAY (program, anti_cheat_games, COUNT_OF(anti_cheat_games))
        if (rule_fits(*program, names.all))
            return reason_set(why, REASON_ANTI_CHEAT, "%s is known to use Valve Anti-Cheat", name);
    FOREACH_ARRAY (launcher, anti_cheat_launchers, COUNT_OF(anti_cheat_launchers))
        if (launched_by(&identity->origin, *launcher) || rule_fits(*launcher, names.all))
            return reason_set(why, REASON_ANTI_CHEAT, "%s was started by an anti-cheat's launcher",
                              name);
    return 0;
}

/* A Match is the first pattern that decides about a program. */
typedef struct Match {
    const char *pattern; /* NULL if there is none */
    bool ignore;
    const char *list, *title; /* which list it is in, in two parts */
} Match;

/* Some built-in patterns are ordinary words, such as "totem", which may be a game's name too. */
static bool is_plain_word(const char *pattern) {
    return !pattern[strspn(pattern, "abcdefghijklmnopqrstuvwxyz")];
}

static Match find_match(const Policy *policy, uid_t uid, const char *const *names,
                        bool is_steam_game) {
    const Rule *own = rules_match(preferences_get_rules(policy->preferences, uid), names);
    const Rule *rule = own ?: rules_match(&policy->config->rules, names);

    if (rule)
        return (Match){rule->pattern, rule->ignore,
                       own ? "your own list" : "the daemon's configuration", ""};
    for (const BuiltInList *list = built_in_lists; list->title; list++)
        for (const char *const *pattern = list->patterns; *pattern; pattern++)
            if (rule_fits(*pattern, names) && !(is_steam_game && is_plain_word(*pattern)))
                return (Match){*pattern, true, "the built-in list of ", list->title};
    return (Match){};
}

static Match match_program(const Policy *policy, const Process *process, const Identity *identity) {
    Names names;

    names_init(&names, process, identity);
    return find_match(policy, process->owner, names.all,
                      strstr(process->executable, "/steamapps/common/"));
}

int policy_check_ignored(const Policy *policy, const Process *process, const Identity *identity,
                         Reason *why) {
    Match match = match_program(policy, process, identity);

    return match.ignore ? reason_set(why, REASON_IGNORED, "%s fits \"%s\" in %s%s",
                                     identity_name(identity, process), match.pattern, match.list,
                                     match.title)
                        : 0;
}

bool policy_insists(const Policy *policy, const Process *process, const Identity *identity) {
    Match match = match_program(policy, process, identity);

    return match.pattern && !match.ignore;
}

bool policy_may_leave_alone(const Policy *policy, const Process *process,
                            const Identity *identity) {
    static const Identity unknown;

    return !preferences_get_auto(policy->preferences, process->owner) ||
           (!identity && policy_needs_identity(policy, process, &unknown.origin)) ||
           policy_check_ignored(policy, process, identity ?: &unknown, &(Reason){}) < 0;
}

int policy_unignore(Policy *policy, uid_t uid, const char *pattern, Reason *why) {
    bool removed = preferences_remove_ignore(policy->preferences, uid, pattern);

    if (find_match(policy, uid, (const char *[]){pattern, NULL}, false).ignore)
        return policy_add_rule(policy, uid, pattern, false, why);
    return removed ? 0 : reason_set(why, REASON_NOT_IGNORED, "\"%s\"", pattern);
}

int policy_add_rule(Policy *policy, uid_t uid, const char *pattern, bool ignore, Reason *why) {
    int r = preferences_set_rule(policy->preferences, uid, pattern, ignore);

    if (r == -E2BIG)
        return reason_set(why, REASON_IGNORE_LIST_FULL, "the limit is %d names", RULES_MAX);
    return r < 0 ? reason_out_of_memory(why) : 0;
}
