/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/identity/zip.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "daemon/common/macros.h"

#define END_MAGIC 0x06054b50
#define END_BYTES 22
#define ENTRY_MAGIC 0x02014b50
#define ENTRY_BYTES 46
#define HEADER_BYTES 30
#define TEXT_BYTES_MAX 65536

static char *unpack(Bytes packed, unsigned method) {
    char *text = packed.start ? calloc(1, TEXT_BYTES_MAX + 1) : NULL;
    z_stream stream = {packed.start, packed.size, .next_out = (Bytef *)text,
                       .avail_out = TEXT_BYTES_MAX};

    if (text && !method) {
        memcpy(text, packed.start, MIN(packed.size, TEXT_BYTES_MAX));
    } else if (text && method == Z_DEFLATED && inflateInit2(&stream, -MAX_WBITS) == Z_OK) {
        inflate(&stream, Z_FINISH);
        inflateEnd(&stream);
    }
    return text;
}

/* The archive's directory comes right before the record that ends it. Offsets count from the start
 * of the archive, which is not that of the file if the archive was appended. */
char *zip_read_text(Bytes file, const char *name) {
    Bytes end = bytes_from(file, file.size - END_BYTES);
    uint64_t directory = file.size - END_BYTES - bytes_u32(end, 12);
    Bytes archive = bytes_from(file, directory - bytes_u32(end, 16));
    Bytes entry = bytes_u32(end, 0) == END_MAGIC ? bytes_from(file, directory) : (Bytes){};

    while (bytes_u32(entry, 0) == ENTRY_MAGIC) {
        Bytes path = bytes_part(entry, ENTRY_BYTES, bytes_u16(entry, 28));
        Bytes header = bytes_from(archive, bytes_u32(entry, 42));

        if (path.start && path.size == strlen(name) && memcmp(path.start, name, path.size) == 0)
            return unpack(bytes_part(header,
                                     HEADER_BYTES + bytes_u16(header, 26) + bytes_u16(header, 28),
                                     bytes_u32(entry, 20)),
                          bytes_u16(entry, 10));
        entry = bytes_from(entry,
                           ENTRY_BYTES + path.size + bytes_u16(entry, 30) + bytes_u16(entry, 32));
    }
    return NULL;
}
