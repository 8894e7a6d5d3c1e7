/* SPDX-License-Identifier: MIT */
/* A Space is the map of a process's code: which file was mapped where, and since when. It keeps old
 * mappings, because a stack is unwound some time after it was copied. */
#pragma once

#include "daemon/common/binary/pe.h"
#include "daemon/common/binary/symbols.h"
#include "daemon/helpers/unwind/core/compilers.h"
#include "daemon/protocol/unwind.h"
#include "include/capture-format.h"

typedef struct Module {
    char *path;
    uint64_t inode;
    CodeRole role;
    int fd;
    bool is_program;

    /* The file is opened when it first appears on a stack. */
    bool opened, is_elf;
    Image image;
    Symbols symbols;
    Dwarf_CFI *cfi;
    Compiler compiler;
    const Pe *pe; /* if it is a Windows file */
    int64_t id;   /* of its row in the table `modules`, once a stack has it */
    void *spots;  /* a tree of Spot */
} Module;

/* A Label names code that is in no file, such as a Java method. */
typedef struct Label {
    const char *name, *module, *file; /* the last two may be NULL */
    int line;                         /* 0 if unknown; then the file is ignored */
    CodeRole role;
} Label;

/* A Spot is one instruction that has appeared on a stack, with what has been found out about it. */
typedef struct Spot {
    uint64_t address;          /* the address within the ELF file, or else the offset */
    Module *module;            /* or NULL for generated code */
    Dwarf_Frame *rules;        /* or NULL */
    const Label *label;        /* or NULL */
    const struct Place *place; /* stacks.c caches the spot's name in these two */
    size_t names_seen;
} Spot;

typedef struct Region {
    uint64_t start, end, offset;
    int64_t since_ns;
    Module *module; /* or NULL */
} Region;

typedef struct Space {
    int memory;
    Region *regions; /* in the order in which they were mapped */
    size_t region_count;
    Module **modules;
    size_t module_count;
    const char *program;        /* the path of the program's own executable, or NULL */
    void *generated, *labelled; /* trees of Spot */
} Space;

/* Tells whether @module is the process's executable, or the .exe that Wine runs. */
bool module_is_executable(const Module *module);

/* Opens @module, and returns NULL unless it is an ELF file. */
const Image *module_image(Module *module);

/* Adds a mapping. This takes over @fd, which may be -1. */
void space_add(Space *space, const CodeNews *news, int fd);

/* Returns what was at @address at @time_ns. */
Spot *space_find(Space *space, uint64_t address, int64_t time_ns);

/* Returns the one spot that has such a label. The label is copied, except for its module's name. */
Spot *space_label(Space *space, const Label *label);

/* Returns the spot that stands for calls which could not be unwound. */
Spot *space_gap(Space *space);

/* Tells whether @address was in a file, right after bytes that may be a call instruction. */
bool space_follows_call(const Space *space, uint64_t address, int64_t time_ns);

/* Opens and returns the first module whose file name begins with @prefix, or returns NULL. */
Module *space_find_module(Space *space, const char *prefix);

/* Returns what the loader added to the addresses of an ELF file. */
uint64_t space_bias(const Space *space, const Module *module, const Image *image);

/* Clears the cached name of each spot in the tree @spots. */
void spots_forget_places(void *spots);
