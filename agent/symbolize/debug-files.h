/* SPDX-License-Identifier: MIT */
/* Lists the files that could name a module. A file is known by the build id in it, whatever it is
 * called and wherever it lies. */
#pragma once

#include "daemon/common/reason.h"

/* A longer id than this is cut off, here as in a capture. */
#define BUILD_ID_SIZE 512

/* A Richness says how much a file can tell. The better ones are higher. */
typedef enum Richness {
    HAS_EXPORTS = 0,
    HAS_SYMBOLS = 1 << 0,
    HAS_LINES = 1 << 1,
    HAS_ALL = HAS_SYMBOLS | HAS_LINES,
} Richness;

typedef enum DebugFormat {
    DEBUG_ELF,
    DEBUG_PDB,
    DEBUG_PE, /* MinGW keeps symbols and DWARF in the Windows file itself */
} DebugFormat;

typedef struct DebugFile {
    const char *path, *build_id;
    const char *obstacle;  /* a clause that says why the id is empty, or NULL */
    const char *shared_id; /* of the file into which dwz has moved a part of the DWARF, or NULL */
    Richness richness;
    DebugFormat format;
    bool is_system; /* it is from the system's folder */
} DebugFile;

typedef struct DebugFiles {
    DebugFile **items;
    size_t count;
} DebugFiles;

/* Adds the file at @path, or all files below that folder. Links to other folders are not followed.
 */
int debug_files_add_tree(DebugFiles *files, const char *path, Reason *why);

/* Adds the file at @path, and returns it. Returns NULL if it is no ELF, PE or PDB file. */
DebugFile *debug_files_add(DebugFiles *files, const char *path);

/* Adds the file that the system's folder has for @build_id, if any. */
void debug_files_add_system(DebugFiles *files, const char *build_id);

bool build_id_is_valid(const char *build_id);
