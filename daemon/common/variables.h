/* SPDX-License-Identifier: MIT */
/*
 * The few variables of a program's environment that a capture keeps, because they change when its
 * frames are presented. An environment holds secrets and paths, so the list is fixed, and a value
 * is kept only if it is one short word.
 */
#pragma once

/* The last three are only kept and shown. */
#define GRAPHICS_VARIABLES(X)                        \
    X(MESA_PRESENT_MODE, "MESA_VK_WSI_PRESENT_MODE") \
    X(MESA_VBLANK, "vblank_mode")                    \
    X(NVIDIA_VBLANK, "__GL_SYNC_TO_VBLANK")          \
    X(DXVK_CAP, "DXVK_FRAME_RATE")                   \
    X(VKD3D_CAP, "VKD3D_FRAME_RATE")

typedef enum Variable {
#define VARIABLE_ENUM(variable, name) VARIABLE_##variable,
    GRAPHICS_VARIABLES(VARIABLE_ENUM) VARIABLE_COUNT,
} Variable;

extern const char *const variable_names[VARIABLE_COUNT];

#define VARIABLE_VALUE_SIZE 16

/* A value is empty if its variable is not set, or is not fit to keep. */
typedef struct Variables {
    char values[VARIABLE_COUNT][VARIABLE_VALUE_SIZE];
} Variables;

/* Writes a list such as "vblank_mode=0, DXVK_FRAME_RATE=60", which is empty if none is set. */
#define VARIABLES_WORDS_SIZE 256
const char *variables_words(char out[VARIABLES_WORDS_SIZE], const Variables *variables);

/*
 * Keeps @value if it fits and has only letters, digits, "-" and "_", and otherwise keeps nothing.
 * It may be NULL, and no more than VARIABLE_VALUE_SIZE bytes of it are read.
 */
void variables_set(Variables *variables, Variable variable, const char *value);
