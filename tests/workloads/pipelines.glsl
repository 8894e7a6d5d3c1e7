#version 460
// SPDX-License-Identifier: MIT
// A shader for any stage that is long to compile, and new to the driver with each value of `seed`.
#ifdef STAGE_rgen
#extension GL_EXT_ray_tracing : require
#endif

layout(constant_id = 0) const int seed = 1;

#define TERM value = sin(value.yzwx * float(seed)) + value * 0.37;
#define FOUR(terms) terms terms terms terms

vec4 churn(vec4 value) {
    FOUR(FOUR(FOUR(TERM TERM)))
    return value;
}

#if defined STAGE_vert
void main() {
    gl_Position = vec4(gl_VertexIndex);
}
#elif defined STAGE_frag
layout(location = 0) out vec4 colour;

void main() {
    colour = churn(gl_FragCoord);
}
#else
layout(binding = 0) buffer Data {
    vec4 data;
};

void main() {
    data = churn(data);
}
#endif
