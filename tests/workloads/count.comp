// SPDX-License-Identifier: MIT
// Counts the dispatches that run.
#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Counter { uint dispatches; };

void main() {
    if (gl_GlobalInvocationID == uvec3(0))
        atomicAdd(dispatches, 1);
}
