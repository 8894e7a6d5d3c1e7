/* SPDX-License-Identifier: MIT */
/* Lists the catalogue of advice, for `gfxmon explain --advice`. */
#include "agent/cli/command.h"
#include "agent/report/json.h"
#include "agent/report/remedies.h"

int explain_advice(const Invocation *invocation, Reason *why) {
    if (invocation->operand_count)
        return usage_error("explain", "--advice lists all advice, and takes no code");

    cJSON *list = invocation->json ? cJSON_CreateArray() : NULL;
    for (RemedyCode code = REMEDY_NONE + 1; code < REMEDIES; code++) {
        const RemedyInfo *info = remedy_info(code);
        Remedy remedy = remedy_make(code, NULL);

        if (invocation->json) {
            cJSON *object = json_add_object(list);

            json_add_remedy(object, &remedy, info->party);
            cJSON_AddStringToObject(object, "evidence", info->evidence);
            continue;
        }
        printf("%s\n  When: %s.\n  " LABEL_ADVICE ": %s\n", info->name, info->evidence,
               remedy.text);
        if (info->for_developer[0])
            printf("  " LABEL_DEVELOPER ": %s\n", info->for_developer);
    }
    return invocation->json ? json_write(list, stdout, why) : 0;
}
