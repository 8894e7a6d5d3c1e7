# The tests in a virtual machine. The top-level Makefile includes this, after tests.mk.

VM_NEEDS := deb $(BUILD)/vm $(BUILD)/screen-root
VM_WORKLOADS := $(addprefix $(BUILD)/workloads/,draw-glx libplugin.so compute-opencl compute-vulkan \
	deny preempted)

SCREEN_PACKAGES := linux-image-amd64 linux-headers-amd64 tiny-initramfs make kmod busybox-static \
	udev systemd libpam-systemd login dbus procps kbd strace python3-pytest \
	weston seatd xwayland xserver-xorg-core xserver-xorg-input-libinput xvfb xdotool \
	x11-xserver-utils mesa-utils vulkan-tools mesa-vulkan-drivers libgl1-mesa-dri libglx-mesa0 \
	libegl-mesa0 libegl1 libgles2 libxcb-present0 \
	libbpf1 libcjson1 libdw1t64 libinih1 libsqlite3-0 libseccomp2 libdbus-1-3

.PHONY: test-vm

test-vm: deps $(VM_NEEDS)
	@tests/install-packages vm
	@$(QUIETLY) test-programs $(VM_WORKLOADS)
	@$(AS_ROOT) $(PYTHON) -m pytest tests/vm --slow $(PYTEST_FLAGS)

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

# This is what tests/vm/in-guest boots: Debian sid with the Linux kernel that has display drivers.
$(BUILD)/screen-root: | tests/vm/make-root
	@tests/install-packages vm
	@mkdir -p $(@D)
	$(AS_ROOT) tests/vm/make-root sid $@ $(SCREEN_PACKAGES)
	$(AS_ROOT) chown -Rh --reference=$(@D) $@
