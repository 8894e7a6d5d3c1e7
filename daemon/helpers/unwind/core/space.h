/* SPDX-License-Identifier: MIT */
/* The process's code: which file was mapped where, and when. */
#pragma once

#include "daemon/common/binary/pe.h"
#include "daemon/common/binary/symbols.h"
#include "daemon/protocol/unwind.h"
#include "include/capture-format.h"

typedef struct Module {
    char *path;
    uint64_t inode;
    CodeRole role;
    int fd;
    bool is_program;

    /* It is opened when it is first found on a stack. */
    bool opened, is_elf;
    Image image;
    Symbols symbols;
    Dwarf_CFI *cfi;
    const Pe *pe; /* if it is a Windows file */
    int64_t id;   /* of its row in the table `modules`, once a stack has it */
    void *spots;  /* a tree of Spot */
} Module;

/* What is known of code that no file has. */
typedef struct Label {
    const char *name, *module, *file; /* the last two may be NULL */
    int line;                         /* or 0, and then the file does not count */
    CodeRole role;
} Label;

/* One instruction of a module, as far as it has been looked into. */
typedef struct Spot {
    uint64_t address;          /* the file's own; its offset if that is no ELF file */
    Module *module;            /* or NULL for generated code */
    Dwarf_Frame *rules;        /* or NULL */
    const Label *label;        /* or NULL */
    const struct Place *place; /* these two are for whoever names it */
    size_t names_seen;
} Spot;

typedef struct Region {
    uint64_t start, end, offset;
    int64_t since_ns;
    Module *module; /* or NULL */
} Region;

typedef struct Space {
    int memory;
    Region *regions; /* in the order of their news */
    size_t region_count;
    Module **modules;
    size_t module_count;
    void *generated, *labelled; /* trees of Spot */
} Space;

/* Takes over @fd, which may be -1. */
void space_add(Space *space, const CodeNews *news, int fd);

/* What was at @address at @time_ns. */
Spot *space_find(Space *space, uint64_t address, int64_t time_ns);

/* The one spot with such a label, which it copies but for its module. */
Spot *space_label(Space *space, const Label *label);

/* It stands for calls that could not be unwound. */
Spot *space_gap(Space *space);

/* Whether it was in a file, behind what may be a call. */
bool space_follows_call(const Space *space, uint64_t address, int64_t time_ns);

/* The first module whose file's name begins with @prefix, opened, or NULL. */
Module *space_find_module(Space *space, const char *prefix);

/* How far above its own addresses an ELF file is loaded. */
uint64_t space_bias(const Space *space, const Module *module, const Image *image);

/* Has each spot of the tree @spots named anew. */
void spots_forget_places(void *spots);
