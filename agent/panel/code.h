/* SPDX-License-Identifier: MIT */
/* The source, the IR or the assembly of a capture's kernel. No compiler runs until it is in view.
 */
#pragma once

#include "agent/panel/panel.h"

#include "agent/analysis/summary.h"

typedef struct CodePage CodePage;

GtkWidget *code_page_new(CodePage **page, Panel *panel);

/* It keeps nothing of @summary, which is NULL for no capture. */
void code_page_show(CodePage *page, const Summary *summary);
