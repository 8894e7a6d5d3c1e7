/* SPDX-License-Identifier: MIT */
/* A user's file has a line per choice: "auto on", "auto off", "ignore NAME" or "watch NAME". */
#include "daemon/policy/preferences.h"

#include <string.h>

#include "daemon/base/store.h"
#include "daemon/common/paths.h"
#include "daemon/common/text.h"
#include "daemon/log/log.h"

typedef struct Choices {
    const Services *services;
    uid_t uid;
    bool has_auto, auto_on;
    Rules rules;

    char *saved;  /* the text to go back to if saving fails, or NULL */
    char *saving; /* the text that the job is writing */
    bool changed; /* The settings have changed since that text was made. */
    int error;
    Reason failure; /* why saving last failed */
    int64_t failed_ns;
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

static void find_path(const Choices *choices, char path[PATH_MAX]) {
    path_of_user_state(path, choices->services->config->state_directory, STATE_PREFERENCES,
                       choices->uid);
}

/* Replaces the settings with those in the saved text. */
static void take_saved(Choices *choices) {
    _cleanup_(freep) char *text = strdup(choices->saved ?: "");

    choices->has_auto = choices->changed = false;
    rules_clear(&choices->rules);
    for (char *lines = text, *rest; (rest = strsep(&lines, "\n"));) {
        const char *key = strsep(&rest, " "), *value = rest ?: "";

        if (strcmp(key, "auto") == 0) {
            choices->has_auto = true;
            choices->auto_on = strcmp(value, "on") == 0;
        } else if (strcmp(key, "ignore") == 0 || strcmp(key, "watch") == 0) {
            rules_set(&choices->rules, value, strcmp(key, "ignore") == 0);
        }
    }
}

static void load(Choices *choices) {
    char path[PATH_MAX];

    find_path(choices, path);
    _cleanup_(fclosep) FILE *file = fopen(path, "re");
    if (file && getdelim(&choices->saved, &(size_t){0}, '\0', file) < 0)
        free(TAKE(choices->saved));
    take_saved(choices);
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
        free(choices->saved);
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

static void make_text(const Choices *choices, char **text) {
    size_t size;
    _cleanup_(fclosep) FILE *out = open_memstream(text, &size);

    if (!out)
        return;
    if (choices->has_auto)
        fprintf(out, "auto %s\n", choices->auto_on ? "on" : "off");
    FOREACH_ARRAY (rule, choices->rules.items, choices->rules.count)
        fprintf(out, "%s %s\n", rule->ignore ? "ignore" : "watch", rule->pattern);
}

static void save_work(void *data) {
    Choices *choices = data;
    const char *text = choices->saving;
    char path[PATH_MAX];

    find_path(choices, path);
    if (text && !text[0])
        choices->error = unlink(path) < 0 && errno != ENOENT ? -errno : 0;
    else
        choices->error = text ? store_replace_file(path, text, strlen(text), 0600) : -ENOMEM;
}

static void note_change(Choices *choices);

static void save_done(void *data) {
    Choices *choices = data;

    if (choices->error >= 0) {
        free(choices->saved);
        choices->saved = TAKE(choices->saving);
        if (choices->changed)
            note_change(choices);
        return;
    }

    free(TAKE(choices->saving));
    take_saved(choices);
    choices->failed_ns = clock_ns(CLOCK_MONOTONIC);
    reason_set_errno(&choices->failure, REASON_SETTING_NOT_SAVED, choices->error, "writing to %s",
                     choices->services->config->state_directory);
    log_add(choices->services->log, &(LogSubject){choices->uid}, &choices->failure);
}

/* Saves the settings now or, if the job is running, once it is done. */
static void note_change(Choices *choices) {
    choices->changed = choices->job.running;
    if (choices->job.running || choices->services->config->private)
        return;
    make_text(choices, &choices->saving);
    job_start(&choices->job, choices->services->jobs, save_work, save_done, choices);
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

void preferences_keep(Preferences *preferences, uid_t uid) {
    Choices *choices = find(preferences, uid);

    if (!choices)
        return;
    free(TAKE(choices->saved));
    make_text(choices, &choices->saved);
}

bool preferences_are_saved(const Preferences *preferences, uid_t uid) {
    const Choices *choices = find(preferences, uid);

    return !choices || !choices->job.running;
}

int preferences_check_saved(const Preferences *preferences, uid_t uid, int64_t since_ns,
                            Reason *why) {
    const Choices *choices = find(preferences, uid);

    if (!choices || choices->failed_ns < since_ns)
        return 0;
    *why = choices->failure;
    return -ECANCELED;
}
