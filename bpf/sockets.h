/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finds the Unix sockets among a process's descriptors, which lead to its display server. */
#pragma once

#include "bpf/linux.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct inode {
    unsigned short i_mode;
};

struct file {
    struct inode *f_inode;
    void *private_data;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct task_struct___with_files {
    struct files_struct *files;
};

struct sock_common {
    unsigned short skc_family;
};

struct sock {
    struct sock_common __sk_common;
    struct pid *sk_peer_pid;
};

struct socket {
    struct sock *sk;
};

#pragma clang attribute pop

#define FILE_TYPE_MASK 0170000
#define FILE_TYPE_REGULAR 0100000
#define FILE_TYPE_SOCKET 0140000
#define FAMILY_UNIX 1

static __always_inline const struct fdtable *descriptors_of(const struct task_struct *task) {
    return BPF_CORE_READ((const struct task_struct___with_files *)task, files, fdt);
}

/* Returns the descriptor @fd if its file has this @type, and otherwise NULL. */
static __always_inline const struct file *file_at(const struct fdtable *table, __u32 fd, int type) {
    const struct file *file = NULL;

    if (fd < BPF_CORE_READ(table, max_fds))
        bpf_probe_read_kernel((void *)&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
    return file && (BPF_CORE_READ(file, f_inode, i_mode) & FILE_TYPE_MASK) == type ? file : NULL;
}

/* Returns the descriptor @fd if that is a Unix socket, and otherwise NULL. */
static __always_inline const struct sock *unix_socket_at(const struct fdtable *table, __u32 fd) {
    const struct file *file = file_at(table, fd, FILE_TYPE_SOCKET);

    if (!file)
        return NULL;

    const struct socket *socket = BPF_CORE_READ(file, private_data);
    const struct sock *sock = BPF_CORE_READ(socket, sk);
    return BPF_CORE_READ(sock, __sk_common.skc_family) == FAMILY_UNIX ? sock : NULL;
}
