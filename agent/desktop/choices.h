/* SPDX-License-Identifier: MIT */
/* Which notifications the user wants. The window writes the file, and the tray reads it. */
#pragma once

#include "daemon/common/reason.h"

typedef enum NoticeKind {
    NOTICE_RECORDING,
    NOTICE_FAILED,
    NOTICE_ENDED,
    NOTICE_KINDS,
} NoticeKind;

typedef struct Choices {
    _Atomic bool notify[NOTICE_KINDS];
} Choices;

/* Gives the defaults if the file is missing, and if it has a mistake. */
int choices_read(Choices *choices, Reason *why);

/* Changes one line of the file, unless that has a mistake. */
int choices_set(NoticeKind kind, bool notify, Reason *why);
