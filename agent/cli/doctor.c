/* SPDX-License-Identifier: MIT */
/* doctor: checks of the machine and of one program. */
#include "agent/client/doctor.h"
#include "agent/base/destination.h"
#include "agent/cli/bundle.h"
#include "agent/cli/command.h"
#include "agent/report/entries.h"
#include "agent/report/json.h"
#include "daemon/common/text.h"

static int write_bundle(Destination *destination, const Bundle *bundle, Reason *why) {
    char escaped[PATH_MAX];

    if (bundle_write(bundle, destination->out, why) < 0 || destination_finish(destination, why) < 0)
        return -ECANCELED;
    if (!destination->name)
        return 0;

    text_escape(escaped, sizeof(escaped), destination->name);
    fprintf(stderr, "Wrote %s, %s.\n", escaped,
            bundle->with_names
                ? "with the names of users, this host and the programs in your log"
                : "without user names, host name, home directories and other programs");
    return 0;
}

static int count_failures(const cJSON *checks) {
    int count = 0;

    FOREACH_JSON (check, checks)
        count += json_is(check, "status", CHECK_FAILED);
    return count;
}

int command_doctor(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *checks = cJSON_CreateArray();
    const char *word = invocation->operands[0], *name = invocation->bundle;
    _cleanup_(destination_clear) Destination destination = {};
    ProcessChoice choice;

    if (!checks)
        return reason_out_of_memory(why);
    if (word && choice_parse(&choice, word, why) < 0)
        return -ECANCELED;
    if (destination_create(&destination, name, BUNDLE_BEGINNING, why) < 0)
        return -ECANCELED;

    doctor_check(checks, word ? &choice : NULL);
    int failures = count_failures(checks);

    const Bundle bundle = {checks, word ? &choice : NULL, invocation->with_names};
    if (name && write_bundle(&destination, &bundle, why) < 0)
        return -ECANCELED;
    if (name && !destination.name)
        return EXIT_SUCCESS;

    if (!invocation->json)
        checks_write(checks, stdout);
    else if (json_write(TAKE(checks), stdout, why) < 0)
        return -ECANCELED;

    /* Whoever asks for a bundle knows that something is wrong. */
    return failures && !name ? EXIT_FAILURE : EXIT_SUCCESS;
}
