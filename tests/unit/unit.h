/* SPDX-License-Identifier: MIT */
/* cmocka, and a main() that runs the test named on the command line, or all. Tests write their
 * files in the current directory. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "daemon/common/macros.h"
#include "daemon/common/text.h"

#define TEST cmocka_unit_test

#define UNIT_MAIN(...)                                    \
    int main(int argc, char **argv) {                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        text_init();                                      \
        cmocka_set_test_filter(argv[1]);                  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }

static inline void write_file(const char *path, const char *bytes, size_t size) {
    _cleanup_(fclosep) FILE *file = fopen(path, "we");

    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
}
