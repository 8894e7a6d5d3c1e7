/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/msf.h"

#include "daemon/common/binary/memory.h"

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS"
#define STREAM_ABSENT UINT32_MAX

/* Other records refer to a stream by a number of 16 bits, of which the highest means none. */
#define STREAMS_MAX UINT16_MAX

void bytes_free(Bytes *bytes) {
    free((void *)bytes->start);
}

static bool stream_read(const Stream *stream, uint64_t at, void *out, uint64_t size) {
    if (at > stream->size || size > stream->size - at)
        return false;

    for (uint64_t done = 0; done < size;) {
        uint64_t block = bytes_u32(stream->blocks, 4 * ((at + done) / stream->block_bytes));
        uint64_t inside = (at + done) % stream->block_bytes;
        Bytes part = bytes_part(stream->file, block * stream->block_bytes + inside,
                                MIN(stream->block_bytes - inside, size - done));

        /* The first block is the file's header, and so in no stream. */
        if (!block || !part.start)
            return false;
        memcpy((char *)out + done, part.start, part.size);
        done += part.size;
    }
    return true;
}

Bytes stream_copy(const Stream *stream, uint64_t at, uint64_t size) {
    _cleanup_(freep) uint8_t *copy =
        size && size <= MIN(stream->size, stream->file.size) ? must(malloc(size)) : NULL;

    return copy && stream_read(stream, at, copy, size) ? (Bytes){TAKE(copy), size} : (Bytes){};
}

uint32_t stream_u32(const Stream *stream, uint64_t at) {
    uint32_t number;

    return stream_read(stream, at, &number, sizeof(number)) ? number : 0;
}

uint16_t stream_u16(const Stream *stream, uint64_t at) {
    uint16_t number;

    return stream_read(stream, at, &number, sizeof(number)) ? number : 0;
}

Bytes stream_copy_record(const Stream *stream, uint64_t at) {
    return stream_copy(stream, at, 2 + stream_u16(stream, at));
}

static bool begins_with(Bytes file, const char *magic) {
    return file.size >= strlen(magic) && memcmp(file.start, magic, strlen(magic)) == 0;
}

static const char *check_format(Bytes file) {
    if (begins_with(file, "BSJB"))
        return "it is a portable PDB, which describes .NET code";
    if (begins_with(file, "Microsoft C/C++ program database 2.00"))
        return "it is in the format of Visual C++ 6 and earlier";
    if (begins_with(file, "Microsoft MSFZ") || begins_with(file, "MSCF"))
        return "it is compressed";
    if (!begins_with(file, MAGIC))
        return "it is not a PDB";
    if ((uint64_t)bytes_u32(file, 32) * bytes_u32(file, 40) > file.size)
        return "it has been cut short";
    return NULL;
}

/* The directory has the number of streams, then their sizes, and then the blocks of each. */
static bool list_streams(Msf *msf, uint32_t block_bytes) {
    uint64_t count = bytes_u32(msf->directory, 0), at = 4 + 4 * count;

    for (uint64_t i = 0; i < MIN(count, STREAMS_MAX) && at <= msf->directory.size; i++) {
        uint32_t size = bytes_u32(msf->directory, 4 + 4 * i);

        size = size == STREAM_ABSENT ? 0 : size;
        *(Stream *)must(ARRAY_APPEND(msf->streams, msf->stream_count)) =
            (Stream){msf->file, bytes_from(msf->directory, at), block_bytes, size};
        at += 4 * howmany((uint64_t)size, block_bytes);
    }
    return at <= msf->directory.size;
}

const char *msf_open(Msf *msf, int fd) {
    Bytes file = bytes_of_file(fd);
    uint32_t block_bytes = bytes_u32(file, 32), directory_bytes = bytes_u32(file, 44);
    const char *obstacle = check_format(file);

    *msf = (Msf){file};
    if (obstacle || block_bytes < sizeof(uint32_t))
        return obstacle ?: "it is damaged";

    /* The header lists the blocks which list the blocks of the directory. */
    Stream map = {file, bytes_from(file, 52), block_bytes,
                  4 * howmany((uint64_t)directory_bytes, block_bytes)};
    _cleanup_(bytes_free) Bytes blocks = stream_copy(&map, 0, map.size);

    msf->directory =
        stream_copy(&(Stream){file, blocks, block_bytes, directory_bytes}, 0, directory_bytes);
    return list_streams(msf, block_bytes) ? NULL : "it is damaged";
}

void msf_close(Msf *msf) {
    free(msf->streams);
    bytes_free(&msf->directory);
    bytes_unmap(&msf->file);
}

Stream msf_stream(const Msf *msf, uint32_t number) {
    return number < msf->stream_count ? msf->streams[number] : (Stream){};
}
