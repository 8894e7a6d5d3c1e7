/* SPDX-License-Identifier: MIT */
/* Takes out of a bug report who wrote it, and on which machine. */
#pragma once

#include <limits.h>
#include <stddef.h>

typedef enum SecretKind {
    SECRET_HOME,  /* becomes ~ */
    SECRET_HOMES, /* a folder of homes, with its last slash; each in it becomes ~ */
    SECRET_USER,  /* becomes <user> */
    SECRET_HOST,  /* becomes <host>, with its domain or without */
} SecretKind;

typedef struct Secret {
    SecretKind kind;
    const char *text; /* may be NULL */
} Secret;

/* A copy of @text for the caller to free, or NULL if memory runs out. It lacks @secrets, and the
 * NAME of every /home/NAME. Names are replaced as whole words; those of one or two letters only
 * where they stand as a name does, as in pi@box. "root" and "localhost" stay. */
char *redact_secrets(const char *text, const Secret *secrets, size_t count);

/* The same, with the names and homes of the caller and of who called sudo, and this host's name. */
char *redact_text(const char *text);

/* Those of the caller and of who called sudo. Any may be empty. */
typedef struct OwnNames {
    char homes[3][PATH_MAX], users[3][LOGIN_NAME_MAX];
} OwnNames;

void redact_find_names(OwnNames *names);

/* Only shortens those homes, and anyone's in the usual places. Words that are also names stay. */
char *redact_homes(const char *text, const OwnNames *names);
