/* SPDX-License-Identifier: MIT */
/* What GLX and EGL share: naming the renderer, and drawing with a shader that is new to it. */
#pragma once

#include <GL/gl.h>
#include <GL/glext.h>
#include <stdio.h>

typedef void *FunctionFinder(const char *name);

static inline bool print_renderer(FunctionFinder *find) {
    typeof(&glGetString) get = find("glGetString");

    return printf("%s\t%s\n", get(GL_RENDERER), get(GL_VERSION)) > 0;
}

static inline void add_shader(FunctionFinder *find, GLuint program, GLenum kind, const char *text) {
    GLuint shader = ((PFNGLCREATESHADERPROC)find("glCreateShader"))(kind);

    ((PFNGLSHADERSOURCEPROC)find("glShaderSource"))(shader, 1, &text, NULL);
    ((PFNGLCOMPILESHADERPROC)find("glCompileShader"))(shader);
    ((PFNGLATTACHSHADERPROC)find("glAttachShader"))(program, shader);
}

static inline void draw_with_new_shader(FunctionFinder *find) {
    static int serial;
    GLuint program = ((PFNGLCREATEPROGRAMPROC)find("glCreateProgram"))();
    char text[256];

    snprintf(text, sizeof(text),
             "#version 100\nprecision highp float;\n"
             "void main() { gl_FragColor = pow(sin(gl_FragCoord * %d.5), cos(gl_FragCoord)); }",
             serial++);
    add_shader(find, program, GL_VERTEX_SHADER,
               "#version 100\n"
               "void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 4.0; }");
    add_shader(find, program, GL_FRAGMENT_SHADER, text);
    ((PFNGLLINKPROGRAMPROC)find("glLinkProgram"))(program);
    ((PFNGLUSEPROGRAMPROC)find("glUseProgram"))(program);
    ((typeof(&glDrawArrays))find("glDrawArrays"))(GL_POINTS, 0, 1);
}
