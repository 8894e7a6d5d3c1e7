/* SPDX-License-Identifier: MIT */
/* The user chooses which kinds of notification to show. The window writes the choices to a file,
 * and the tray reads it. */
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

/* Sets the defaults if the file is missing or has a mistake. */
int choices_read(Choices *choices, Reason *why);

/* Changes one line of the file and keeps the rest. Fails if the file has a mistake. */
int choices_set(NoticeKind kind, bool notify, Reason *why);
