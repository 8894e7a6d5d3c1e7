/* SPDX-License-Identifier: MIT */
/* Which parts each mapped file plays. Names tell for the usual libraries. Any other file is shown
 * to an inspector once, and its answer is kept in memory, for that user alone. For jobs. */
#pragma once

#include "daemon/base/config.h"
#include "daemon/detect/inspector.h"
#include "daemon/detect/maps.h"

typedef struct Census Census;

Census *census_new(const Config *config);
void census_free(Census *census);

/* What is known of @mapping without opening it. */
Library census_recall(Census *census, uid_t uid, const Mapping *mapping);

/* The same, but looks into a file that is new. @directory is the process's in /proc. */
Library census_take(Census *census, Inspector *inspector, int directory, const Mapping *mapping);
