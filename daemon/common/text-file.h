/* SPDX-License-Identifier: MIT */
/*
 * Reads the small text files that people write by hand, and explains what is wrong with a bad one.
 */
#pragma once

#include "daemon/common/reason.h"

#define TEXT_FILE_BYTES_MAX 65536
#define TEXT_FILE_SIZE (TEXT_FILE_BYTES_MAX + 2)

/*
 * Reads all of @file, which may be a pipe, as one string. Fails with @code and @name if the file is
 * too large, or is not text whose lines end in LF or CRLF.
 */
int text_file_read(FILE *file, const char *name, char text[TEXT_FILE_SIZE], ReasonCode code,
                   Reason *why);
