# The tests in a virtual machine. The top-level Makefile includes this, after tests.mk.

VM_NEEDS := deb $(BUILD)/vm
VM_WORKLOADS := $(addprefix $(BUILD)/workloads/,draw-glx libplugin.so compute-opencl deny)

.PHONY: test-vm

test-vm: deps $(VM_NEEDS)
	@tests/install-packages vm
	@$(QUIETLY) $(VM_WORKLOADS)
	@$(AS_ROOT) $(PYTHON) -m pytest tests/vm --slow $(PYTEST_FLAGS)

test-all: $(VM_NEEDS)

$(BUILD)/vm: tests/vm/make-image
	@tests/install-packages vm
	@mkdir -p $(@D)
	$(AS_ROOT) $< $@
