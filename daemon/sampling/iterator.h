/* SPDX-License-Identifier: MIT */
/* Runs a BPF task iterator over the threads of one process. */
#pragma once

#include "include/evidence.h"

/* Returns a link from @program to the threads of the process @pidfd, or a negative error. */
int iterator_open(int program, int pidfd);

/* Visits each thread once. The program finds @request in the map @requests meanwhile. */
void iterator_run(int iterator, int requests, SnapshotRequest request);
