/* SPDX-License-Identifier: MIT */
/* A PDB is stored in Microsoft's multi-stream file (MSF), which is like a small file system: it
 * holds numbered streams, and a directory lists the blocks of each. A large game's streams have
 * gigabytes, so only the parts that are asked for are copied. Nothing in the file is trusted. */
#pragma once

#include "daemon/common/binary/pe.h"

typedef struct Stream {
    Bytes file, blocks;
    uint32_t block_bytes, size;
} Stream;

typedef struct Msf {
    Bytes file, directory;
    Stream *streams;
    size_t stream_count;
} Msf;

/* Returns NULL, or a clause that says why @fd cannot be read. Close @msf either way. */
const char *msf_open(Msf *msf, int fd);
void msf_close(Msf *msf);

/* A stream that does not exist is empty. */
Stream msf_stream(const Msf *msf, uint32_t number);

/* Each of these returns an empty result, or 0, where it would read past the end. A copy is released
 * with bytes_free(). */
Bytes stream_copy(const Stream *stream, uint64_t at, uint64_t size);
uint32_t stream_u32(const Stream *stream, uint64_t at);
uint16_t stream_u16(const Stream *stream, uint64_t at);

/* Copies a record of CodeView, the format of a PDB's symbols and types. A record begins with the
 * length of its rest and with its kind, in 16 bits each. */
Bytes stream_copy_record(const Stream *stream, uint64_t at);

void bytes_free(Bytes *bytes);
