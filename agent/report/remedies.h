/* SPDX-License-Identifier: MIT */
/* A remedy is the advice that a report gives on a cost: a row of remedy-catalogue.h, chosen by the
 * evidence. Where the evidence supports none, there is none. The advice on a compute program's
 * calls is a different thing, and comes from agent/analysis/advice.h. */
#pragma once

#include "agent/report/recurrence.h"
#include "agent/report/remedy-catalogue.h"
#include "daemon/common/json.h"

/* A party is whose a cost is. */
typedef enum Party {
    PARTY_NOBODY, /* it is not known, or there is no fault */
    PARTY_GAME,
    PARTY_DRIVER,
    PARTY_GAME_OR_DRIVER,
    PARTY_PROGRAM,
    PARTY_MACHINE,
    PARTIES,
} Party;

typedef enum RemedyCode {
    REMEDY_NONE,
#define REMEDY_ENUM(name, ...) REMEDY_##name,
    REMEDY_CATALOGUE(REMEDY_ENUM) REMEDIES,
} RemedyCode;

/* A text that a row lacks is empty, and so are all those of REMEDY_NONE. */
typedef struct RemedyInfo {
    const char *name;
    Party party;
    const char *evidence, *for_player, *for_developer;
} RemedyInfo;

const RemedyInfo *remedy_info(RemedyCode code);

#define LABEL_ADVICE "What to do"
#define LABEL_DEVELOPER "For the developer"

#define REMEDY_SIZE 768

typedef struct Remedy {
    RemedyCode code;
    bool has_names; /* the text has names from the capture, so its backquotes mean nothing */
    char text[REMEDY_SIZE];
} Remedy;

/* Returns the row's text for a player, with @subject in its place if that is not NULL. */
Remedy remedy_make(RemedyCode code, const char *subject);

Remedy remedy_for_group(const Summary *summary, const Recurrence *compiles,
                        const StutterGroup *group);
Remedy remedy_for_dip(const Summary *summary, const Recurrence *compiles, const Dip *dip);
Remedy remedy_for_pace(const Summary *summary);

/* Returns the way to a capture that tells more than this one, if there is a way. */
Remedy remedy_for_doubt(const Summary *summary);

/* Adds "whose", "advice", "advice_code" and "developer_advice". */
void json_add_remedy(cJSON *object, const Remedy *remedy, Party whose);
