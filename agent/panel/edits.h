/* SPDX-License-Identifier: MIT */
/* What the user has asked to be done to their captures, for another thread to carry out. */
#pragma once

#include "agent/desktop/glib.h"

#include "agent/import/import.h"

typedef enum EditKind {
    EDIT_DELETE,
    EDIT_DELETE_PINNED, /* the user was told of the pin */
    EDIT_IMPORT,
    EDIT_NAME,
    EDIT_PIN,
    EDIT_UNPIN,
} EditKind;

typedef struct Edit {
    EditKind kind;
    char path[PATH_MAX], label[CAPTURE_LABEL_SIZE];
} Edit;

/* An array of Edit. @label is for EDIT_NAME. */
GArray *edits_new(void);
void edits_add(GArray *edits, EditKind kind, const char *path, const char *label);

/* Goes on after a failure, and leaves the last in @failure and the last import in @imported. */
void edits_apply(const GArray *edits, Imported *imported, Progress *progress, Reason *failure);
