/* SPDX-License-Identifier: MIT */
#include "daemon/sampling/iterator.h"

#include <bpf/bpf.h>

#include "daemon/common/macros.h"

int iterator_open(int program, int pidfd) {
    union bpf_iter_link_info threads = {.task.pid_fd = pidfd};
    LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &threads,
                .iter_info_len = sizeof(threads));

    return bpf_link_create(program, 0, BPF_TRACE_ITER, &options);
}

/* Reading runs the iterator. It writes to the evidence ring, and nothing to this descriptor. */
void iterator_run(int iterator, int requests, SnapshotRequest request) {
    _cleanup_(closep) int run = bpf_iter_create(iterator);
    __u32 self = gettid();

    if (bpf_map_update_elem(requests, &self, &request, 0) < 0)
        return;
    while (read(run, &(char){0}, 1) > 0)
        continue;
    bpf_map_delete_elem(requests, &self);
}
