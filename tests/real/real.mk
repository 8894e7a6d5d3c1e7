# The tests on other people's games and drivers. tests/vm/vm.mk includes this.

SID_PACKAGES := python3-pytest dbus-daemon dbus-bin mount procps binutils xvfb weston \
	mesa-drm-shim mesa-utils vulkan-tools mesa-vulkan-drivers libgl1-mesa-dri libglx-mesa0 \
	libegl-mesa0 libgl1 libegl1 libgles2 libxcb-present0 libxcb-composite0 libxi6 libwayland-egl1 \
	libsdl2-2.0-0 mangohud wine wine64 dxvk-wine64 \
	libbpf1 libcjson1 libdw1t64 libinih1 libsqlite3-0 libseccomp2 libdbus-1-3

.PHONY: test-real

test-real: deps $(BUILD)/sid-root
	@tests/install-packages slow
	@$(QUIETLY) test-programs $(SLOW_WORKLOADS)
	@$(AS_ROOT) $(PYTHON) -m pytest tests/real --slow $(PYTEST_FLAGS)

test-all: $(BUILD)/sid-root

# The owner of the build directory gets the root, to clean it.
$(BUILD)/sid-root: | tests/vm/make-root
	@tests/install-packages vm
	@mkdir -p $(@D)
	$(AS_ROOT) $| sid $@ $(SID_PACKAGES)
	$(AS_ROOT) chown -Rh --reference=$(@D) $@

.PHONY: packages-games packages-other_games

bench: $(addprefix packages-,$(filter games other_games,$(BENCH)))

packages-games packages-other_games: packages-%:
	@tests/install-packages $*
