/* SPDX-License-Identifier: MIT */
/* MinGW keeps DWARF in the sections of a PE file, but libdw reads only ELF files. So the PE file is
 * mapped a second time, behind an ELF header that lists those sections. */
#pragma once

#include <elfutils/libdw.h>

#include "daemon/common/binary/pe.h"

typedef struct PeDwarf {
    Bytes mapping;
    Elf *elf;
    Dwarf *dwarf; /* or NULL if the file has none; its addresses include the image base */
} PeDwarf;

bool pe_has_dwarf(const Pe *pe);

void pe_dwarf_open(PeDwarf *dwarf, const Pe *pe);
void pe_dwarf_close(PeDwarf *dwarf);
