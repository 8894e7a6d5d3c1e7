/* SPDX-License-Identifier: MIT */
#include "agent/panel/edits.h"

#include "agent/capture/labels.h"
#include "agent/client/removal.h"

GArray *edits_new(void) {
    return g_array_new(false, false, sizeof(Edit));
}

void edits_add(GArray *edits, EditKind kind, const char *path, const char *label) {
    Edit edit = {kind};

    COPY_STRING(edit.path, path);
    COPY_STRING(edit.label, label ?: "");
    g_array_append_val(edits, edit);
}

static int apply(const Edit *edit, Imported *imported, Progress *progress, Reason *why) {
    CaptureRemoval removal;

    if (edit->kind == EDIT_DELETE || edit->kind == EDIT_DELETE_PINNED)
        return removal_prepare(&removal, edit->path, edit->kind == EDIT_DELETE ? 0 : REMOVE_PINNED,
                               why)
                   ?: removal_finish(&removal, why);
    if (edit->kind == EDIT_IMPORT) {
        imported_clear(imported);
        return import_file(imported, edit->path, progress, why);
    }

    /* It may have gone since it was listed. */
    if (capture_read_head(&(CaptureHead){}, edit->path, why) < 0)
        return -ECANCELED;
    return edit->kind == EDIT_NAME ? labels_set_name(edit->path, edit->label, why)
                                   : labels_set_pinned(edit->path, edit->kind == EDIT_PIN, why);
}

void edits_apply(const GArray *edits, Imported *imported, Progress *progress, Reason *failure) {
    for (unsigned i = 0; i < edits->len; i++) {
        Reason why;

        progress_step(progress, i, edits->len);
        if (apply(&g_array_index(edits, Edit, i), imported, progress, &why) < 0)
            *failure = why;
    }
}
