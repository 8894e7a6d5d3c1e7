/* SPDX-License-Identifier: MIT */
/* Presents the screens' refresh rates and updates, as facts and as JSON. */
#pragma once

#include "agent/report/facts.h"
#include "daemon/common/json.h"

/* Fails, and says why, unless some screen has updates. */
int screens_check_updates(const Capture *capture, Reason *why);

void screens_list_facts(const Summary *summary, FactHandler *handler, void *data);

/* Adds the members "screens" and "no_screen_updates" to a report. */
void json_add_screens(cJSON *report, const Summary *summary);
