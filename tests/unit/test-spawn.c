/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "agent/base/spawn.h"

static int status_of(pid_t pid) {
    int status;

    assert_true(pid > 0);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    return status;
}

static void a_program_gets_its_input_and_gives_output_and_status(void **state) {
    _cleanup_(freep) char *output = NULL, *errors = NULL;
    const char *words[] = {"sh", "-c", "cat; head -c 200000 /dev/zero | tr '\\0' x >&2; exit 7",
                           NULL};

    signal(SIGCHLD, SIG_IGN);
    assert_int_equal(spawn_and_wait(words, "text", &output, &errors), W_EXITCODE(7, 0));
    assert_string_equal(output, "text");
    assert_int_equal(strlen(errors), 200000);
}

static void a_failed_exec_is_an_error_and_leaves_no_child(void **state) {
    const char *words[] = {"./script", NULL};

    assert_int_equal(spawn_and_wait(words, NULL, NULL, NULL), -ENOENT);
    write_file("script", "exit 5\n", strlen("exit 5\n"));
    assert_int_equal(spawn_and_wait(words, NULL, NULL, NULL), -EACCES);
    assert_int_equal(chmod("script", 0700), 0);
    assert_int_equal(spawn_and_wait(words, NULL, NULL, NULL), -ENOEXEC);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(status_of(spawn_program(&(Spawn){.is_script = true}, words[0], words)),
                     W_EXITCODE(5, 0));
}

/* The new descriptors, and the pipe that reports a failed exec, then get the numbers from 0 on. */
static void closed_standard_descriptors_do_no_harm(void **state) {
    pid_t pid = spawn_fork(&(Spawn){});

    if (pid == 0) {
        char *output = NULL;

        _exit(spawn_and_wait((const char *[]){"./missing", NULL}, NULL, NULL, NULL) != -ENOENT ||
              spawn_and_wait((const char *[]){"cat", NULL}, "text", &output, NULL) != 0 ||
              strcmp(output, "text") != 0);
    }
    assert_int_equal(status_of(pid), 0);
}

static void a_forked_child_keeps_only_the_given_descriptors(void **state) {
    _cleanup_(closep) int kept = open("kept", O_RDWR | O_CREAT, 0600),
                          other = fcntl(kept, F_DUPFD, 10);
    pid_t pid = spawn_fork(&(Spawn){{-1, kept, -1}, 3, .new_session = true});

    if (pid == 0)
        _exit(write(STDOUT_FILENO, "ab", 2) != 2 || write(STDERR_FILENO, "c", 1) != 1 ||
              fcntl(other, F_GETFD) >= 0 || getsid(0) != getpid());
    assert_int_equal(status_of(pid), 0);
    assert_int_equal(lseek(other, 0, SEEK_END), 2);
}

UNIT_MAIN(TEST(a_program_gets_its_input_and_gives_output_and_status),
          TEST(a_failed_exec_is_an_error_and_leaves_no_child),
          TEST(closed_standard_descriptors_do_no_harm),
          TEST(a_forked_child_keeps_only_the_given_descriptors))
