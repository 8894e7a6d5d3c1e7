/* SPDX-License-Identifier: MIT */
/* An account adds one capture's figures to its tally as they grow, and decides when gfxmon-digest
 * reads the capture to count its stutters. */
#include <math.h>

#include "daemon/metrics/metrics-private.h"
#include "daemon/policy/policy.h"

/* A recorder reports once a second. After this long without a report, its frame rate is unknown. */
#define SILENCE_NS (5 * NS_PER_S)

/* A longer capture takes longer to read, so the pause between readings grows to keep their cost at
 * 0.5% of a core. */
#define PAUSE_MIN_US (10 * US_PER_S)
#define PAUSE_MAX_US (600 * US_PER_S)
#define PAUSE_PER_COST 200

static void raise_count(Account *account, Count which, uint64_t count) {
    double more = (double)count - account->counts[which];

    if (more <= 0 || !account->tally)
        return;
    account->counts[which] += more;
    account->tally->counts[which] += more;
    textfile_update(account->metrics, false);
}

static bool reads_captures(const Metrics *metrics) {
    return !metrics->services->config->private && !metrics->stopped;
}

static bool has_uncounted(const Account *account) {
    return reads_captures(account->metrics) && !account->closed && !account->given_up &&
           !account->is_queued && account->drew_ns > account->request.count.until_ns;
}

static int on_pause_over(sd_event_source *timer, uint64_t now, void *account) {
    account_count_now(account);
    return 0;
}

static void plan_count(Account *account) {
    const Metrics *metrics = account->metrics;
    uint64_t cost_us = MIN(account->cpu_us, PAUSE_MAX_US / PAUSE_PER_COST);

    if (!account->pause_timer && metrics->file.path[0] && has_uncounted(account))
        event_timer_set(metrics->services->event, &account->pause_timer,
                        MAX(cost_us * PAUSE_PER_COST, PAUSE_MIN_US), on_pause_over, account);
}

void account_count_now(Account *account) {
    account->pause_timer = sd_event_source_disable_unref(account->pause_timer);
    if (has_uncounted(account))
        digester_add(account);
}

static void log_failure(const Account *account, const Reason *why) {
    const CaptureInfo *info = &account->info;

    log_add(account->metrics->services->log,
            &(LogSubject){account->uid, info->via, info->pid, info->executable}, why);
}

/* Gives a closed account its last reading, or frees it if it needs none. It must not be queued. */
static void finish_or_free(Account *account) {
    Reason why;

    if (!TAKE_AS(account->wants_final, false) || !reads_captures(account->metrics)) {
        account_free(account);
    } else if (digester_check_room(account, &why) < 0) {
        log_failure(account, &why);
        account_free(account);
    } else {
        account->request.is_final = true;
        digester_add(account);
    }
}

void account_take_digest(Account *account) {
    const uint64_t frames = (uint64_t)account->counts[COUNT_FRAMES];

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        raise_count(account, COUNT_STUTTERS + cause,
                    MIN(account->request.count.stutters[cause], frames));
    if (account->failure.code) {
        log_failure(account, &account->failure);
        account->given_up = true;
    }

    if (account->closed)
        finish_or_free(account);
    else
        plan_count(account);
}

void account_update(Account *account, const RecorderStatus *status, int64_t heard_ns) {
    double shown = account_fps(account);

    account->heard_ns = heard_ns;
    if ((double)status->frames > account->counts[COUNT_FRAMES])
        account->drew_ns = account->heard_ns;
    account->fps = status->frames ? status->pace.fps : NAN;

    double fps = account_fps(account);
    if (isnan(fps) != isnan(shown) || islessgreater(fps, shown))
        textfile_update(account->metrics, false);

    raise_count(account, COUNT_FRAMES, status->frames);
    raise_count(account, COUNT_LAUNCHES, status->launches);
    raise_count(account, COUNT_LOST, status->lost);
    raise_count(account, COUNT_FRAME_NS, status->times.total_ns);
    for (size_t i = 0; i < FRAME_BUCKETS; i++)
        raise_count(account, COUNT_BUCKETS + i, status->times.buckets[i]);
    plan_count(account);
}

double account_fps(const Account *account) {
    return account->closed || account->metrics->stopped ||
                   clock_ns(CLOCK_MONOTONIC) - account->heard_ns > SILENCE_NS
               ? NAN
               : account->fps;
}

void account_reconfigure(Account *account) {
    Metrics *metrics = account->metrics;
    Identity identity = {.origin = account->info.origin};

    COPY_STRING(identity.name, account->info.name);

    const Rule *rule =
        policy_match(&metrics->services->config->metrics_programs, &account->process, &identity);
    account->tally =
        metrics_get_tally(metrics, account->uid, rule ? rule->pattern : OTHER_PROGRAMS);
    plan_count(account);
}

Account *account_open(Metrics *metrics, const CaptureInfo *info, const Process *process, uid_t uid,
                      gid_t gid, const char *path) {
    _cleanup_(freep) Account *account = calloc(1, sizeof(*account));

    if (!account)
        return NULL;
    *account = (Account){metrics, *info, *process, uid, gid, .fps = NAN, .socket = -1};
    COPY_STRING(account->request.path, path);
    account_reconfigure(account);
    if (!account->tally)
        return NULL;

    TAILQ_INSERT_TAIL(&metrics->accounts, account, link);
    textfile_update(metrics, false);
    return TAKE(account);
}

void account_close(Account *account, bool has_file) {
    account->closed = true;
    account->wants_final =
        has_file && (account->counts[COUNT_FRAMES] > 0 || account->counts[COUNT_LAUNCHES] > 0);
    account->pause_timer = sd_event_source_disable_unref(account->pause_timer);
    textfile_update(account->metrics, false);
    if (!account->is_queued)
        finish_or_free(account);
}

void account_free(Account *account) {
    TAILQ_REMOVE(&account->metrics->accounts, account, link);
    digester_release(account);
    sd_event_source_disable_unref(account->pause_timer);
    free(account);
}
