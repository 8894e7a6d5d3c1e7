/* SPDX-License-Identifier: MIT */
#include "daemon/preferences.h"

#include <string.h>

#include "daemon/common/paths.h"
#include "daemon/common/text.h"
#include "daemon/store.h"

typedef struct Choice {
    const Services *services;
    uid_t uid;
    bool on;
    bool saving; /* the value that is on disk, or on its way there */
    int error;
    Job job;
    TAILQ_ENTRY(Choice) link;
} Choice;

struct Preferences {
    const Services *services;
    TAILQ_HEAD(, Choice) choices;
};

static Choice *find(const Preferences *preferences, uid_t uid) {
    Choice *choice;

    TAILQ_FOREACH (choice, &preferences->choices, link)
        if (choice->uid == uid)
            break;
    return choice;
}

static Choice *add(Preferences *preferences, uid_t uid, bool on) {
    Choice *choice = calloc(1, sizeof(*choice));

    if (choice) {
        *choice = (Choice){preferences->services, uid, on, on};
        TAILQ_INSERT_TAIL(&preferences->choices, choice, link);
    }
    return choice;
}

Preferences *preferences_load(const Services *services) {
    Preferences *preferences = calloc(1, sizeof(*preferences));
    const char *state = services->config->state_directory;
    char path[PATH_MAX];

    if (!preferences)
        return NULL;
    preferences->services = services;
    TAILQ_INIT(&preferences->choices);

    FORMAT(path, "%s/" STATE_AUTO, state);
    _cleanup_(closedirp) DIR *files = services->config->private ? NULL : opendir(path);
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        char word[8];
        uint64_t uid;

        if (!text_to_number(entry->d_name, UINT32_MAX, &uid))
            continue;
        path_of_user_state(path, state, STATE_AUTO, uid);
        _cleanup_(fclosep) FILE *file = fopen(path, "re");
        if (file && fscanf(file, "%7s", word) == 1)
            add(preferences, uid, strcmp(word, "on") == 0);
    }
    return preferences;
}

void preferences_free(Preferences *preferences) {
    if (!preferences)
        return;
    TAILQ_FOREACH_SAFE (choice, &preferences->choices, link)
        free(choice);
    free(preferences);
}

bool preferences_get_auto(const Preferences *preferences, uid_t uid) {
    const Config *config = preferences->services->config;
    const Choice *choice = find(preferences, uid);

    return !config->private && (choice ? choice->on : config->auto_detect);
}

static void save_work(void *data) {
    Choice *choice = data;
    const Config *config = choice->services->config;
    const char *word = choice->saving ? "on\n" : "off\n";
    STORE_SCOPE(config);
    char path[PATH_MAX];

    path_of_user_state(path, config->state_directory, STATE_AUTO, choice->uid);
    choice->error = store_replace_file(path, word, strlen(word));
}

static void save(void *data) {
    Choice *choice = data;
    Reason why;

    if (choice->job.running)
        return;
    if (choice->error < 0) {
        reason_set_errno(&why, REASON_DIRECTORY_UNUSABLE, TAKE_AS(choice->error, 0),
                         "the choice of auto-detect will not outlast the daemon");
        log_add(choice->services->log, &(LogSubject){choice->uid}, &why);
    }
    if (choice->saving != choice->on) {
        choice->saving = choice->on;
        job_start(&choice->job, choice->services->jobs, save_work, save, choice);
    }
}

int preferences_set_auto(Preferences *preferences, uid_t uid, bool on) {
    Choice *choice = find(preferences, uid) ?: add(preferences, uid, !on);

    if (!choice)
        return -ENOMEM;
    choice->on = on;
    save(choice);
    return 0;
}

bool preferences_are_saved(const Preferences *preferences, uid_t uid) {
    const Choice *choice = find(preferences, uid);

    return !choice || !choice->job.running;
}
