/* SPDX-License-Identifier: MIT */
/* empty-uprobe PID LIBRARY FUNCTION: the floor for seeing a call from outside. It places a program
 * that does nothing, by the same kind of link as gfxmond, until its standard input ends. */
#include <err.h>
#include <fcntl.h>

#include "daemon/attach/probes.h"
#include "daemon/common/binary/image.h"

int main(int argc, char **argv) {
    _cleanup_(image_close) Image image = {};
    sd_event *event;
    BpfSystem *bpf;
    Reason why;
    Code code;

    if (argc != 4 || sd_event_new(&event) < 0)
        errx(2, "usage: empty-uprobe PID LIBRARY FUNCTION");
    if (bpf_system_new(&bpf, event, &why) < 0)
        errx(1, "%s", why.message);

    ProbeProgram program = *bpf_system_probe_program(bpf);
    program.fd = empty_program_load(program.multi_links);

    int file = open(argv[2], O_RDONLY);
    Symbol symbol = {argv[3]};
    if (image_open(&image, file))
        image_find_symbols(&image, &symbol, 1);
    if (!symbol.address || !image_code(&image, symbol.address, &code))
        errx(1, "%s has no %s", argv[2], argv[3]);

    pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
    Probes probes = {&program, 0, pid, pid};
    if ((errno = -MIN(
             probes_place(&probes, file, &(Sites){.count = 1, .items = {{code.entry}}}, (Cookie){}),
             0)))
        err(1, "cannot place the probe");

    puts("waiting");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    probes_remove(&probes);
    return 0;
}
