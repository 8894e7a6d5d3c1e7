/* SPDX-License-Identifier: MIT */
#include "daemon/common/text-file.h"

#include <string.h>

int text_file_read(FILE *file, const char *name, char text[TEXT_FILE_SIZE], ReasonCode code,
                   Reason *why) {
    size_t length = fread(text, 1, TEXT_FILE_BYTES_MAX + 1, file);

    text[length] = '\0';
    if (ferror(file))
        return reason_set_errno(why, code, errno, "%s", name);
    if (length > TEXT_FILE_BYTES_MAX)
        return reason_set(why, code, "%s is larger than %d KiB", name, TEXT_FILE_BYTES_MAX / 1024);
    if (strlen(text) != length)
        return reason_set(why, code, "%s is UTF-16 or binary; save it as UTF-8", name);
    if (strchr(text, '\r') && !strchr(text, '\n'))
        return reason_set(why, code, "%s ends its lines with CR alone; save it with LF or CRLF",
                          name);
    return 0;
}
