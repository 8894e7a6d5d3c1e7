/* SPDX-License-Identifier: MIT */
/* Redaction prepares a text for sharing. It replaces user names, home directories, the host name
 * and the values of -D options with placeholders. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

typedef enum SecretKind {
    SECRET_HOME,    /* becomes ~ */
    SECRET_HOMES,   /* a folder of homes, ending in a slash; each home becomes ~ */
    SECRET_USER,    /* becomes <user> */
    SECRET_ACCOUNT, /* another user's name; becomes <user> only as a folder name */
    SECRET_HOST,    /* becomes <host>, with or without its domain */
} SecretKind;

typedef struct Secret {
    SecretKind kind;
    const char *text; /* escaped; may be NULL */
} Secret;

typedef struct Secrets {
    Secret *items;
    size_t count;
} Secrets;

/* secrets_add_people() adds the names and homes of the caller, the user who ran sudo, @owner and
 * everyone else with an account on this machine. Both functions fail only if memory runs out. */
int secrets_add_people(Secrets *secrets, uid_t owner);
int secrets_add_host(Secrets *secrets);
void secrets_clear(Secrets *secrets);

/* Returns a copy of the escaped @text for the caller to free, or NULL if memory runs out. The copy
 * hides @secrets, the NAME in every /home/NAME or /media/NAME, and the VALUE in every -DNAME=VALUE.
 * Names are replaced as whole words. A name of one or two letters is replaced only where it is
 * clearly a name, as in pi@box. "root" and "localhost" stay. */
char *redact(const char *text, const Secrets *secrets);

/* Redacts one text, with the people of this machine as the secrets. */
char *redact_people(const char *text);

/* Shared output uses this in place of the name of a program that competed for the CPU. */
#define OTHER_PROGRAM "another program"
