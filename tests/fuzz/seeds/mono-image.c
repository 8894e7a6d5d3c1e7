/* SPDX-License-Identifier: MIT */
/* This has the parts of an image that Mono compiled ahead of time: the variable by which it is
 * known, methods and glue, and the row of calls that lists them. */
int mono_aot_file_info;

#define METHOD(name, factor)                           \
    static __attribute__((used)) int name(int value) { \
        volatile int locals[8] = {value};              \
        return locals[0] * (factor);                   \
    }

METHOD(Game_Update, 3)
METHOD(wrapper_runtime_invoke, 5)
METHOD(plt_Game_Draw, 7)
METHOD(Game_Draw, 9)

__asm__(".data\n"
        "call Game_Update\n"
        "call wrapper_runtime_invoke\n"
        "call plt_Game_Draw\n"
        "call Game_Draw\n"
        ".globl _start\n"
        ".set _start, Game_Update\n"
        ".text\n");
