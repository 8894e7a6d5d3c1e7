/* SPDX-License-Identifier: MIT */
#include "daemon/policy/policy.h"

#include <inttypes.h>
#include <string.h>

/* clang-format off */
const char *const policy_built_in[] = {
    /* Display servers and compositors */
    "Xorg", "Xwayland", "Xvfb", "mutter*", "kwin_*", "weston", "sway", "Hyprland", "wayfire", "labwc",
    "river", "niri", "cage", "cosmic-comp", "muffin", "marco", "xfwm4", "gala", "budgie-wm", "picom",
    "compton", "compiz", "enlightenment",
    /* Desktop shells, their helpers, and terminals */
    "gnome-shell", "plasmashell", "cinnamon", "cosmic-panel", "xfce4-panel", "krunner", "ksplashqml",
    "kscreenlocker_greet", "sddm-greeter*", "hyprlock", "hyprpaper", "xdg-desktop-portal*", "kitty",
    "alacritty", "wezterm-gui", "ghostty",
    /* Browsers */
    "firefox*", "librewolf", "thunderbird*", "chrome", "chromium", "chromium-browser", "brave",
    "msedge", "opera", "vivaldi-bin", "epiphany", "WebKit*Process", "QtWebEngineProcess",
    /* Steam's own windows and helpers */
    "steam", "steam.exe", "steamwebhelper*", "gameoverlayui", "gldriverquery*", "vulkandriverquery*",
    "fossilize_replay", "gamescope*", "mangoapp",
    /* Wine's own programs */
    "explorer.exe", "wineboot.exe", "winedevice.exe", "rundll32.exe", "xalia.exe",
    /* gfxmon's own */
    "gfxmon", "gfxmon-*",
    NULL,
};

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
    const char *all[8];
} Names;

static void names_init(Names *names, const Process *process, const Identity *identity) {
    *names = (Names){.all = {identity->name, process->name, process->alias, process->executable,
                             basename(process->executable), identity->origin.flatpak_id,
                             names->steam_app_id}};
    if (identity->origin.steam_app_id)
        FORMAT(names->steam_app_id, "%" PRId64, identity->origin.steam_app_id);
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

/* Returns the pattern because of which one of @names is ignored, or NULL. *@list names its list. */
static const char *find_ignoring(const Policy *policy, uid_t uid, const char *const *names,
                                 const char **list) {
    const Rule *rule = rules_match(preferences_get_rules(policy->preferences, uid), names);

    *list = rule ? "your own list" : "the daemon's configuration";
    if (rule || (rule = rules_match(&policy->config->rules, names)))
        return rule->ignore ? rule->pattern : NULL;

    *list = "the built-in list";
    for (const char *const *pattern = policy_built_in; *pattern; pattern++)
        if (rule_fits(*pattern, names))
            return *pattern;
    return NULL;
}

int policy_check_ignored(const Policy *policy, const Process *process, const Identity *identity,
                         Reason *why) {
    const char *list;
    Names names;

    names_init(&names, process, identity);
    const char *pattern = find_ignoring(policy, process->owner, names.all, &list);
    return pattern ? reason_set(why, REASON_IGNORED, "%s fits \"%s\" in %s",
                                identity_name(identity, process), pattern, list)
                   : 0;
}

bool policy_may_leave_alone(const Policy *policy, const Process *process,
                            const Identity *identity) {
    static const Identity unknown;

    return !preferences_get_auto(policy->preferences, process->owner) ||
           (!identity && policy_needs_identity(policy, process, &unknown.origin)) ||
           policy_check_ignored(policy, process, identity ?: &unknown, &(Reason){}) < 0;
}

int policy_set_ignored(Policy *policy, uid_t uid, const char *pattern, bool ignore, Reason *why) {
    const char *list;

    if (!ignore) {
        bool removed = preferences_remove_ignore(policy->preferences, uid, pattern);

        if (!find_ignoring(policy, uid, (const char *[]){pattern, NULL}, &list))
            return removed ? 0 : reason_set(why, REASON_NOT_IGNORED, "\"%s\"", pattern);
    }

    int r = preferences_set_rule(policy->preferences, uid, pattern, ignore);
    if (r == -E2BIG)
        return reason_set(why, REASON_IGNORE_LIST_FULL, "the limit is %d names", RULES_MAX);
    return r < 0 ? reason_out_of_memory(why) : 0;
}
