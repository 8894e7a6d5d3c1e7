/* SPDX-License-Identifier: MIT */
/* A user's file has a line for each choice: "auto on", "auto off", "ignore NAME" or "watch NAME".
 */
#include "daemon/policy/preferences.h"

#include <string.h>

#include "daemon/common/paths.h"
#include "daemon/common/text.h"
#include "daemon/store.h"

typedef struct Choices {
    const Services *services;
    uid_t uid;
    bool has_auto, auto_on;
    Rules rules;

    bool changed; /* since `text` was made */
    char *text;   /* on its way to the disk */
    size_t text_size;
    int error;
    Job job;
    TAILQ_ENTRY(Choices) link;
} Choices;

struct Preferences {
    const Services *services;
    TAILQ_HEAD(, Choices) users;
};

static Choices *find(const Preferences *preferences, uid_t uid) {
    Choices *choices;

    TAILQ_FOREACH (choices, &preferences->users, link)
        if (choices->uid == uid)
            break;
    return choices;
}

static Choices *find_or_add(Preferences *preferences, uid_t uid) {
    Choices *choices = find(preferences, uid);

    if (!choices && (choices = calloc(1, sizeof(*choices)))) {
        *choices = (Choices){preferences->services, uid};
        TAILQ_INSERT_TAIL(&preferences->users, choices, link);
    }
    return choices;
}

static void load(Choices *choices) {
    char path[PATH_MAX], line[RULE_PATTERN_SIZE + 16];

    path_of_user_state(path, choices->services->config->state_directory, STATE_PREFERENCES,
                       choices->uid);
    _cleanup_(fclosep) FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof(line), file)) {
        char *rest = line;
        const char *key = strsep(&rest, " "), *value = strsep(&rest, "\n") ?: "";

        if (strcmp(key, "auto") == 0) {
            choices->has_auto = true;
            choices->auto_on = strcmp(value, "on") == 0;
        } else if (strcmp(key, "ignore") == 0 || strcmp(key, "watch") == 0) {
            rules_set(&choices->rules, value, strcmp(key, "ignore") == 0);
        }
    }
}

Preferences *preferences_load(const Services *services) {
    Preferences *preferences = calloc(1, sizeof(*preferences));
    char path[PATH_MAX];

    if (!preferences)
        return NULL;
    preferences->services = services;
    TAILQ_INIT(&preferences->users);

    FORMAT(path, "%s/" STATE_PREFERENCES, services->config->state_directory);
    _cleanup_(closedirp) DIR *files = services->config->private ? NULL : opendir(path);
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        Choices *choices;
        uint64_t uid;

        if (text_to_number(entry->d_name, UINT32_MAX, &uid) &&
            (choices = find_or_add(preferences, uid)))
            load(choices);
    }
    return preferences;
}

void preferences_free(Preferences *preferences) {
    if (!preferences)
        return;
    TAILQ_FOREACH_SAFE (choices, &preferences->users, link) {
        rules_clear(&choices->rules);
        free(choices);
    }
    free(preferences);
}

bool preferences_get_auto(const Preferences *preferences, uid_t uid) {
    const Config *config = preferences->services->config;
    const Choices *choices = find(preferences, uid);

    return !config->private &&
           (choices && choices->has_auto ? choices->auto_on : config->auto_detect);
}

const Rules *preferences_get_rules(const Preferences *preferences, uid_t uid) {
    static const Rules none;
    const Choices *choices = find(preferences, uid);

    return choices ? &choices->rules : &none;
}

static void make_text(Choices *choices) {
    _cleanup_(fclosep) FILE *out = open_memstream(&choices->text, &choices->text_size);

    if (out && choices->has_auto)
        fprintf(out, "auto %s\n", choices->auto_on ? "on" : "off");
    FOREACH_ARRAY (rule, choices->rules.items, out ? choices->rules.count : 0)
        fprintf(out, "%s %s\n", rule->ignore ? "ignore" : "watch", rule->pattern);
}

static void save_work(void *data) {
    Choices *choices = data;
    _cleanup_(freep) char *text = TAKE(choices->text);
    char path[PATH_MAX];

    path_of_user_state(path, choices->services->config->state_directory, STATE_PREFERENCES,
                       choices->uid);
    if (text && !text[0])
        choices->error = unlink(path) < 0 && errno != ENOENT ? -errno : 0;
    else
        choices->error = text ? store_replace_file(path, text, choices->text_size, 0600) : -ENOMEM;
}

static void save(void *data) {
    Choices *choices = data;
    Reason why;

    if (choices->job.running)
        return;
    if (choices->error < 0) {
        reason_set_errno(&why, REASON_DIRECTORY_UNUSABLE, TAKE_AS(choices->error, 0),
                         "your choices for auto-detect will not outlast the daemon");
        log_add(choices->services->log, &(LogSubject){choices->uid}, &why);
    }
    if (TAKE_AS(choices->changed, false) && !choices->services->config->private) {
        make_text(choices);
        job_start(&choices->job, choices->services->jobs, save_work, save, choices);
    }
}

static void note_change(Choices *choices) {
    choices->changed = true;
    save(choices);
}

int preferences_set_auto(Preferences *preferences, uid_t uid, bool on) {
    Choices *choices = find_or_add(preferences, uid);

    if (!choices)
        return -ENOMEM;
    choices->has_auto = true;
    choices->auto_on = on;
    note_change(choices);
    return 0;
}

int preferences_set_rule(Preferences *preferences, uid_t uid, const char *pattern, bool ignore) {
    Choices *choices = find_or_add(preferences, uid);
    int r = choices ? rules_set(&choices->rules, pattern, ignore) : -ENOMEM;

    if (r >= 0)
        note_change(choices);
    return r;
}

bool preferences_remove_ignore(Preferences *preferences, uid_t uid, const char *pattern) {
    Choices *choices = find(preferences, uid);

    if (!choices || !rules_remove_ignore(&choices->rules, pattern))
        return false;
    note_change(choices);
    return true;
}

void preferences_reset(Preferences *preferences, uid_t uid) {
    Choices *choices = find(preferences, uid);

    if (!choices)
        return;
    choices->has_auto = false;
    rules_clear(&choices->rules);
    note_change(choices);
}

bool preferences_are_saved(const Preferences *preferences, uid_t uid) {
    const Choices *choices = find(preferences, uid);

    return !choices || !choices->job.running;
}
