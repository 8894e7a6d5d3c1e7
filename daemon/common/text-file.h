/* SPDX-License-Identifier: MIT */
/* Small text files that people write by hand. */
#pragma once

#include "daemon/common/reason.h"

#define TEXT_FILE_BYTES_MAX 65536
#define TEXT_FILE_SIZE (TEXT_FILE_BYTES_MAX + 2)

/* Reads all of @file, which may be a pipe, as one string. Fails with @code and @name if that is too
 * large, or is not text in lines that end in LF or CRLF. */
int text_file_read(FILE *file, const char *name, char text[TEXT_FILE_SIZE], ReasonCode code,
                   Reason *why);
