/* SPDX-License-Identifier: MIT */
/* Takes one small text out of a ZIP archive, which may be the end of an executable. */
#pragma once

#include "daemon/common/binary/pe.h"

/* Returns the text of the member @name for the caller to free, or NULL. */
char *zip_read_text(Bytes file, const char *name);
