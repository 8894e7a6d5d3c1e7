# `make test-hardware`, and its archive. The top-level Makefile includes this, after tests.mk.

HARDWARE_TOOLS := $(addprefix $(BUILD)/hardware/,list-devices read-gpu compute-cuda)
HARDWARE_PROGRAMS := $(HARDWARE_TOOLS) \
	$(addprefix $(BUILD)/,gfxmon gfxmond gfxmon-inspect gfxmon-record gfxmon-unwind gfxmon-gpu \
		gfxmon-machine gfxmon-x11 gfxmon-digest gfxmon-opencl.so gfxmon-vulkan.so) \
	$(addprefix $(BUILD)/workloads/,draw-glx draw-egl draw-vulkan timed-vulkan compute-opencl \
		compute-vulkan)
HARDWARE_ARCHIVE := $(BUILD)/gfxmon-hardware-$(VERSION)-x86_64.tar.gz

.PHONY: test-hardware hardware-archive hardware-programs

# A machine that may not install packages can still have what the build needs.
test-hardware:
	-@tests/install-packages build hardware
	@$(QUIETLY) hardware-programs
	@GFXMON_BUILD=$(abspath $(BUILD)) PYTHON=$(PYTHON) tests/hardware/run $(HARDWARE_FLAGS)

hardware-archive:
	@tests/install-packages build hardware archive
	@$(QUIETLY) hardware-programs
	@$(PYTHON) -B tests/hardware/pack.py $(HARDWARE_ARCHIVE) $(BUILD)/hardware/commit \
		$(HARDWARE_PROGRAMS)

hardware-programs: $(HARDWARE_PROGRAMS)
	@git describe --always --dirty > $(BUILD)/hardware/commit 2>/dev/null || true

test-programs: $(HARDWARE_TOOLS)

$(BUILD)/hardware/list-devices: $(BUILD)/objects/tests/hardware/list-devices.o
$(BUILD)/hardware/read-gpu: $(BUILD)/objects/tests/hardware/read-gpu.o \
	$(filter-out %/main.o,$(GPU)) $(COMMON)

# The tests' compute-cuda finds the stand-in for libcuda beside it. This one finds only NVIDIA's.
$(BUILD)/hardware/compute-cuda: $(BUILD)/objects/tests/workloads/compute-cuda.o

# These two load drivers, which leak by a sanitizer's measure.
$(BUILD)/hardware/list-devices $(BUILD)/objects/tests/hardware/list-devices.o \
	$(BUILD)/hardware/compute-cuda: override SANITIZE :=

$(HARDWARE_TOOLS):
	@mkdir -p $(@D)
	$(LINK) -lm
