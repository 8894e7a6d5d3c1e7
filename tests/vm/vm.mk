# The tests in a virtual machine. The top-level Makefile includes this, after tests.mk.

VM_NEEDS := deb $(BUILD)/vm $(BUILD)/screen-root
VM_WORKLOADS := $(addprefix $(BUILD)/workloads/,draw-glx libplugin.so compute-opencl compute-vulkan \
	deny preempted)

.PHONY: test-vm

test-vm: deps $(VM_NEEDS)
	@tests/install-packages vm
	@$(QUIETLY) test-programs $(VM_WORKLOADS)
	@$(AS_ROOT) $(PYTHON) -m pytest tests/vm --slow $(PYTEST_FLAGS)

bench: $(if $(filter screen,$(BENCH)),$(BUILD)/screen-root)

test-all: $(VM_NEEDS) $(VM_WORKLOADS)

$(BUILD)/workloads/preempted: $(BUILD)/objects/tests/workloads/preempted.o
	@mkdir -p $(@D)
	$(LINK) $(call libs,egl)

$(BUILD)/vm: tests/vm/make-image $(BUILD)/sid
	$(AS_ROOT) $< $@ $(BUILD)/sid

# This is Debian sid with its Linux kernel. The owner of the build directory gets it, to clean it.
$(BUILD)/sid: tests/vm/make-root
	@tests/install-packages vm
	@mkdir -p $(@D)
	$(AS_ROOT) $< sid $@ linux-image-cloud-amd64 tiny-initramfs
	$(AS_ROOT) chown -Rh --reference=$(@D) $@

$(BUILD)/screen-root: | tests/vm/make-screen-root
	@tests/install-packages vm
	@mkdir -p $(@D)
	$(AS_ROOT) $| $@

include tests/real/real.mk
