/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include <limits.h>
#include <pwd.h>

#include "agent/base/redact.h"

/* This also checks that redacting a second time changes nothing. */
static void check(const char *home, const char *user, const char *host, const char *text,
                  const char *expected) {
    Secret items[] = {{SECRET_HOME, home}, {SECRET_USER, user}, {SECRET_HOST, host}};
    const Secrets secrets = {items, COUNT_OF(items)};
    _cleanup_(freep) char *once = redact(text, &secrets);
    _cleanup_(freep) char *twice = redact(once, &secrets);

    assert_string_equal(once, expected);
    assert_string_equal(twice, expected);
}

static void check_alice(const char *text, const char *expected) {
    check("/home/alice", "alice", "tower.example.org", text, expected);
}

static void the_home_becomes_a_tilde(void **state) {
    check_alice("/home/alice/game (in \"/home/alice\") /home/alice.", "~/game (in \"~\") ~.");
    check("/srv/Jo Doe/", NULL, NULL, "PATH=/bin:/srv/Jo Doe/bin", "PATH=/bin:~/bin");
}

static void other_homes_lose_their_names(void **state) {
    check_alice("/home/bob/x /home/alice2 /home/alice.b/y /var/home/zoë, /home/",
                "/home/<user>/x /home/<user> /home/<user>/y /var/home/<user>, /home/");
    check_alice("/mnt/home/alice/x /run/media/bob/disk",
                "/mnt/home/<user>/x /run/media/<user>/disk");
    check_alice("Z:\\home\\bob\\a.exe \"Z:\\\\home\\\\bob\"",
                "Z:\\home\\<user>\\a.exe \"Z:\\\\home\\\\<user>\"");
}

static void names_go_as_whole_words(void **state) {
    check_alice("alice@tower: ‘alice’ alice_saves", "<user>@<host>: ‘<user>’ <user>_saves");
    check_alice("malice towers", "malice towers");
    check("/home/ann", "ann", "ann-laptop", "ann on ann-laptop cannot", "<user> on <host> cannot");
}

static void escapes_hide_no_name(void **state) {
    check_alice("a\\nalice\\ttower\\x1balice\\n/home/alice", "a\\n<user>\\t<host>\\x1b<user>\\n~");
}

static void the_host_goes_with_its_domain(void **state) {
    check_alice("tower.example.org. tower.log", "<host>. <host>.log");
    check(NULL, NULL, "tower.lan", "tower.lan tower", "<host> <host>");
    check(NULL, NULL, "tower", "tower.cs.example.org is up", "<host> is up");
}

static void short_names_leave_words_alone(void **state) {
    check("/home/a", "a", "vm", "a frame in a vm, n/a, vm.swappiness",
          "a frame in a vm, n/a, vm.swappiness");
    check("/home/a", "a", "vm", "a@vm /home/a/x /media/a/disk USER=a user a vm.example.org",
          "<user>@<host> ~/x /media/<user>/disk USER=<user> user <user> <host>");
}

static void root_and_localhost_stay(void **state) {
    check("/root", "root", "localhost", "root@localhost /root/x /proc/1/root /rootfs /home/root",
          "root@localhost ~/x /proc/1/root /rootfs /home/root");
}

static void placeholders_are_not_replaced(void **state) {
    check("/home/user", "user", "host", "user@host", "<user>@<host>");
}

static void empty_secrets_match_nothing(void **state) {
    check("/", "", "", "/usr/bin / x", "/usr/bin / x");
    check("", NULL, NULL, "", "");
}

static void the_callers_own_secrets_are_found(void **state) {
    char host[HOST_NAME_MAX + 1] = {}, own_home[PATH_MAX], text[3 * PATH_MAX], expected[256];

    assert_int_equal(gethostname(host, sizeof(host) - 1), 0);
    COPY_STRING(own_home, getpwuid(getuid())->pw_dir);
    setenv("HOME", "/srv/elsewhere", true);
    setenv("SUDO_USER", "daemon", true);
    FORMAT(text, "/srv/elsewhere/a %s/b %s/c daemon@%s", own_home, getpwnam("daemon")->pw_dir,
           host);
    FORMAT(expected, "~/a ~/b ~/c <user>@%s", strcmp(host, "localhost") ? "<host>" : host);

    _cleanup_(secrets_clear) Secrets secrets = {};
    assert_int_equal(secrets_add_people(&secrets, getuid()) ?: secrets_add_host(&secrets), 0);
    _cleanup_(freep) char *redacted = redact(text, &secrets);
    assert_string_equal(redacted, expected);
}

static void check_homes(const char *text, const char *expected) {
    _cleanup_(secrets_clear) Secrets secrets = {};

    setenv("HOME", "/srv/ann", true);
    assert_int_equal(secrets_add_people(&secrets, getuid()), 0);
    _cleanup_(freep) char *shortened = redact(text, &secrets);
    assert_string_equal(shortened, expected);
}

static void homes_are_shortened_whoever_has_them(void **state) {
    check_homes("ann: /srv/ann/a /home/bob/b /var/home/zoë, /home/", "ann: ~/a ~/b ~, /home/");
    check_homes("-I/srv/ann/a -L/home/bob/b", "-I~/a -L~/b");
    check_homes("Z:\\home\\bob\\a.exe c:\\users\\Bob\\b.exe", "~\\a.exe ~\\b.exe");
    check_homes("/mnt/home/bob/a /srv/anna /homework/a",
                "/mnt/home/<user>/a /srv/anna /homework/a");
}

static void media_and_windows_folders_lose_their_names(void **state) {
    check_alice(
        "/media/bob/SSD/a Z:\\media\\bob\\a /mnt/c/Users/Jo Doe/a drive_c/users/bob",
        "/media/<user>/SSD/a Z:\\media\\<user>\\a /mnt/c/Users/<user>/a drive_c/users/<user>");
    check_homes("C:\\Users\\Jo Doe\\a.exe /home/bob and /usr/a", "~\\a.exe ~ and /usr/a");
}

static void other_accounts_go_only_from_paths(void **state) {
    const Secrets secrets = {&(Secret){SECRET_ACCOUNT, "steam"}, 1};
    _cleanup_(freep) char *text = redact("steam /mnt/steam/a /lib/steam_api.so", &secrets);

    assert_string_equal(text, "steam /mnt/<user>/a /lib/steam_api.so");
}

static void defines_lose_their_values(void **state) {
    check_alice("-DA=1 -D B=two -DC -DF(x,y)=(x - y) -cl-std=CL2.0",
                "-DA=<value> -D B=<value> -DC -DF(x,y)=<value> -cl-std=CL2.0");
    check_alice("-DA=\"x -y\" -DB='p -q' -I/a\\n-DC=k=v",
                "-DA=<value> -DB=<value> -I/a\\n-DC=<value>");
    check_alice("-DA=(x -zq10) -w", "-DA=<value> -w");
    check_alice("options=\"-DKEY=abc\", callback=0", "options=\"-DKEY=<value>\", callback=0");
    check_alice("options=\"-DKEY='cut -off\", callback=0", "options=\"-DKEY=<value>");
    check_alice("-DA=it's\nsize=1 3-DX=2 -d a=3", "-DA=<value>\nsize=1 3-DX=2 -d a=3");
}

UNIT_MAIN(TEST(media_and_windows_folders_lose_their_names), TEST(other_accounts_go_only_from_paths),
          TEST(defines_lose_their_values), TEST(homes_are_shortened_whoever_has_them),
          TEST(the_home_becomes_a_tilde), TEST(other_homes_lose_their_names),
          TEST(names_go_as_whole_words), TEST(escapes_hide_no_name),
          TEST(the_host_goes_with_its_domain), TEST(short_names_leave_words_alone),
          TEST(root_and_localhost_stay), TEST(placeholders_are_not_replaced),
          TEST(empty_secrets_match_nothing), TEST(the_callers_own_secrets_are_found))
