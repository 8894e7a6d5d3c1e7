/* SPDX-License-Identifier: MIT */
/* Finds a file's separate debug file on this machine: in the system's folder by its build id, or by
 * the name in its section .gnu_debuglink. libdwfl's standard search does the same, but then loads
 * libdebuginfod, which has no place in a helper. */
#pragma once

#include <elfutils/libdwfl.h>

/* This is the find_debuginfo of a Dwfl_Callbacks. */
int debug_link_find(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                    const char *path, const char *link, GElf_Word checksum, char **found);
