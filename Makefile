# `make` builds into build/. `make help` lists the rest.

VERSION := 0.1.0
BUILD ?= build

CFLAGS ?= -O2 -g -fstack-protector-strong -D_FORTIFY_SOURCE=2
CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin" command -v bpftool)

# The distribution's own, because that is the one that sees its python3-* packages.
PYTHON ?= /usr/bin/python3

# Structures are initialised in part, callbacks ignore arguments, and FORMAT() cuts off by design.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers -Wno-unused-parameter
GCC_WARNINGS = $(if $(findstring clang,$(CC)),,-Wno-format-truncation)

# Expanded on use, so that `make deps` works before there is a pkg-config.
libs = $(shell pkg-config --libs $(1))
SOURCE_FLAGS = $(eval SOURCE_FLAGS := $(FIND_FLAGS))$(SOURCE_FLAGS)
FIND_FLAGS = -std=gnu17 -D_GNU_SOURCE -DGFXMON_VERSION='"$(VERSION)"' -I. -isystem $(BUILD) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags dbus-1; \
		pkg-config --silence-errors --cflags libnotify libadwaita-1)) \
	-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8 $(WARNINGS)
BPF_FLAGS = -std=gnu17 -target bpf -mcpu=v3 -D__TARGET_ARCH_x86 -D__x86_64__ -O2 -g -I. \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch) \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers

# CI sets WERROR=-Werror. SANITIZE is for `make test-sanitized` and `make fuzz`.
COMPILE = $(CC) $(SOURCE_FLAGS) $(GCC_WARNINGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -MD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -pthread -Wl,--as-needed,-z,relro,-z,now -o $@ $^

objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard $(1)))

# The objects of all sources in these folders and below them.
objects_below = $(call objects,$(sort $(shell find $(1) -name '*.c')))

COMMON := $(BUILD)/libgfxmon.a
# The readers of ELF, PE and PDB files are a library of their own, which root's gfxmond never links.
BINARY := $(BUILD)/libbinary.a
DAEMON := $(call objects,daemon/*.c) $(call objects_below,\
	$(addprefix daemon/,apis attach base bus detect doctor log metrics monitor policy sampling \
	screens))
INSPECTOR := $(call objects_below,daemon/helpers/inspect daemon/apis)
RECORDER := $(call objects_below,daemon/helpers/record daemon/apis)
UNWINDER := $(call objects_below,daemon/helpers/unwind)
GPU := $(call objects_below,daemon/helpers/gpu)
MACHINE := $(call objects_below,daemon/helpers/machine)
X11 := $(call objects_below,daemon/helpers/x11)
AGENT := $(BUILD)/libagent.a
CLI := $(call objects,agent/cli/*.c)
DIGEST := $(call objects,agent/digest/*.c)
SYMBOLIZER := $(call objects,agent/symbolize/*.c)
DESKTOP := $(call objects,agent/desktop/*.c)
TRAY := $(call objects,agent/tray/*.c)
PANEL := $(call objects,agent/panel/*.c)
AGENT_OBJECTS := $(call objects_below,\
	$(addprefix agent/,about analysis base capture client export history html import isa launch report))
ITT := $(call objects,daemon/shims/*.c daemon/shims/itt/*.c)
OPENCL_LAYER := $(call objects,daemon/shims/*.c daemon/shims/opencl/*.c)
VULKAN_LAYER := $(call objects,daemon/shims/*.c daemon/shims/vulkan/*.c)
BPF := $(call objects,bpf/*.bpf.c)

SHIMS := $(BUILD)/gfxmon-itt.so $(BUILD)/gfxmon-opencl.so $(BUILD)/gfxmon-vulkan.so
VULKAN_MANIFEST := vulkan/implicit_layer.d/gfxmon.json
PROGRAMS := $(addprefix $(BUILD)/,gfxmond gfxmon gfxmon-inspect gfxmon-record gfxmon-unwind \
	gfxmon-gpu gfxmon-machine gfxmon-x11 gfxmon-digest gfxmon-symbolize gfxmon-agent \
	gfxmon-panel) $(SHIMS)

.PHONY: all help deps demo man docs clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)

help:
	@echo 'make          build gfxmond, its helpers, gfxmon, the tray and the window into $(BUILD)/'
	@echo 'make deps     install what building and testing need (Debian 12)'
	@echo 'make demo     record real programs with a private daemon'
	@echo 'make install  install into PREFIX (/usr/local) below DESTDIR; `make uninstall` undoes that'
	@echo 'make deb      build the Debian packages into $(BUILD)/'
	@echo 'make check    run the quick tests, which need no root, daemon or display'
	@echo 'make test     run those and the system tests; `make test-all` adds the long ones'
	@echo 'make test-hardware  try the GPU and drivers of this machine, and print a table'
	@echo 'make hardware-archive  pack that test for a machine without a network or a compiler'
	@echo 'make test-vm  try the packages under systemd, in a virtual machine'
	@echo 'make fuzz     fuzz each reader of untrusted input for ten minutes'
	@echo 'make bench    measure what gfxmon costs'
	@echo 'make lint     check format and style; `make format` mends the format'
	@echo 'make man      build the man pages'
	@echo 'make docs     regenerate the pages of reason codes and of advice'

$(BUILD)/gfxmond: $(DAEMON) $(COMMON)
	$(LINK) $(call libs,libbpf libsystemd dbus-1 libcjson inih) -lm

$(BUILD)/gfxmon-inspect: $(INSPECTOR) $(BINARY) $(COMMON)
	$(LINK) $(call libs,libelf libseccomp) -lZydis

$(BUILD)/gfxmon-record: $(RECORDER) $(COMMON)
	$(LINK) $(call libs,libbpf sqlite3 libseccomp) -liberty

$(BUILD)/gfxmon-unwind: $(UNWINDER) $(BINARY) $(COMMON)
	$(LINK) $(call libs,libbpf libdw libelf libseccomp zlib) -lZydis -liberty

$(BUILD)/gfxmon-gpu: $(GPU) $(COMMON)
	$(LINK) $(call libs,libseccomp) -lm

$(BUILD)/gfxmon-machine: $(MACHINE) $(COMMON)
	$(LINK) $(call libs,libseccomp) -lm

$(BUILD)/gfxmon-x11: $(X11) $(COMMON)
	$(LINK) $(call libs,libseccomp xau xcb xcb-composite xcb-present xcb-randr xcb-xfixes)

# They are loaded into users' programs, which have no sanitizer and may call them after a dlclose().
$(SHIMS) $(ITT) $(OPENCL_LAYER) $(VULKAN_LAYER): override SANITIZE :=
$(sort $(ITT) $(OPENCL_LAYER) $(VULKAN_LAYER)): COMPILE += -fPIC -fvisibility=hidden
$(BUILD)/gfxmon-itt.so: $(ITT)
$(BUILD)/gfxmon-opencl.so: $(OPENCL_LAYER)
$(BUILD)/gfxmon-vulkan.so: $(VULKAN_LAYER) | $(BUILD)/$(VULKAN_MANIFEST)
$(SHIMS):
	$(LINK) -shared -Wl,-z,nodelete,-z,defs

$(BUILD)/$(VULKAN_MANIFEST): daemon/shims/vulkan/gfxmon.json
	install -D -m 644 $< $@

AGENT_LIBS = $(call libs,libsystemd dbus-1 libcjson libelf sqlite3) -lm

$(BUILD)/gfxmon: $(CLI) $(AGENT) $(COMMON) | $(BUILD)/gfxmon-symbolize
	$(LINK) $(AGENT_LIBS)

$(BUILD)/gfxmon-digest: $(DIGEST) $(AGENT) $(COMMON)
	$(LINK) $(AGENT_LIBS) $(call libs,libseccomp)

$(BUILD)/gfxmon-symbolize: $(SYMBOLIZER) $(AGENT) $(BINARY) $(COMMON)
	$(LINK) $(AGENT_LIBS) $(call libs,libdw libseccomp zlib) -liberty

$(BUILD)/gfxmon-agent: $(TRAY) $(DESKTOP) $(COMMON)
	$(LINK) $(call libs,libnotify libcjson inih) -lm

$(BUILD)/gfxmon-panel: $(PANEL) $(DESKTOP) $(AGENT) $(COMMON)
	$(LINK) $(AGENT_LIBS) $(call libs,libadwaita-1 inih)

$(AGENT): $(AGENT_OBJECTS)
$(BINARY): $(call objects,daemon/common/binary/*.c)
$(COMMON): $(call objects,daemon/common/*.c daemon/common/capture/*.c daemon/protocol/*.c)
$(AGENT) $(BINARY) $(COMMON):
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/objects/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE) -c -o $@ $<

$(BUILD)/objects/%.bpf.o: %.bpf.c Makefile
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) $(WERROR) -MMD -MP -c -o $@ $<

# Linking also drops the DWARF, and keeps the BTF that CO-RE needs.
$(BUILD)/gfxmon.skel.h: $(BPF)
	$(BPFTOOL) gen object $(BUILD)/objects/gfxmon.bpf.o $^
	$(BPFTOOL) gen skeleton $(BUILD)/objects/gfxmon.bpf.o name gfxmon > $@

# Each of these is loaded on its own, so that a Linux without its hooks lacks only that figure.
$(BUILD)/%.skel.h: $(BUILD)/objects/bpf/optional/%.bpf.o
	$(BPFTOOL) gen object $(<:.o=.linked.o) $<
	$(BPFTOOL) gen skeleton $(<:.o=.linked.o) name $* > $@

$(call objects,daemon/attach/bpf.c): $(BUILD)/gfxmon.skel.h
$(call objects,daemon/screens/flip-counter.c) tidy/daemon/screens/flip-counter.c: \
	$(BUILD)/screens.skel.h
$(call objects,daemon/attach/gpu-scheduler.c) tidy/daemon/attach/gpu-scheduler.c: \
	$(BUILD)/gpu_scheduler.skel.h

$(DESKTOP) $(TRAY): $(wildcard agent/desktop/icons/* agent/tray/*.xml)
$(call objects,agent/cli/completion.c): $(wildcard agent/cli/completions/*)
$(call objects,agent/html/*.c): $(wildcard agent/html/assets/*)
$(call objects,agent/panel/main.c): agent/panel/style.css

man: $(patsubst docs/%.scd,$(BUILD)/man/%,$(wildcard docs/*.scd))

$(BUILD)/man/%: docs/%.scd
	@mkdir -p $(@D)
	scdoc < $< > $@

docs: $(BUILD)/gfxmon
	$(BUILD)/gfxmon explain --json | $(PYTHON) docs/troubleshooting.py > docs/troubleshooting.md
	$(BUILD)/gfxmon explain --advice --json | $(PYTHON) docs/advice.py > docs/advice.md

deps:
	@tests/install-packages build run test

demo:
	@tests/install-packages build run
	@$(MAKE) --no-print-directory -s -j"$$(nproc)" all
	@tests/demo $(BUILD)

clean:
	rm -rf $(BUILD)

include systemd/install.mk tests/tests.mk tests/fuzz/fuzz.mk tests/vm/vm.mk \
	tests/vm/simulated-gpu/simulated-gpu.mk tests/hardware/hardware.mk tests/lint.mk

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
