/* SPDX-License-Identifier: MIT */
/* Takes out of a text for other people's eyes who made it, and the values of -D options. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

typedef enum SecretKind {
    SECRET_HOME,    /* becomes ~ */
    SECRET_HOMES,   /* a folder of homes, with its last slash; each in it becomes ~ */
    SECRET_USER,    /* becomes <user> */
    SECRET_ACCOUNT, /* another user's name, which becomes <user> only as a folder's name */
    SECRET_HOST,    /* becomes <host>, with its domain or without */
} SecretKind;

typedef struct Secret {
    SecretKind kind;
    const char *text; /* escaped; may be NULL */
} Secret;

typedef struct Secrets {
    Secret *items;
    size_t count;
} Secrets;

/* Adds the names and homes of the caller, of who called sudo, of @owner and of the other people who
 * have an account on this machine. Both fail only for want of memory. */
int secrets_add_people(Secrets *secrets, uid_t owner);
int secrets_add_host(Secrets *secrets);
void secrets_clear(Secrets *secrets);

/* A copy of the escaped @text for the caller to free, or NULL if memory runs out. It lacks
 * @secrets, the NAME of every /home/NAME or /media/NAME, and the VALUE of every -DNAME=VALUE. Names
 * are replaced as whole words; those of one or two letters only where they stand as a name does, as
 * in pi@box. "root" and "localhost" stay. */
char *redact(const char *text, const Secrets *secrets);

/* The same for one text, without the people of this machine. */
char *redact_people(const char *text);

/* What is said in place of the name of a program that took the CPU. */
#define OTHER_PROGRAM "another program"
