WORKLOADS += $(BUILD)/workloads/dungeon

# The debug file lies apart from the program, so that only `gfxmon symbolize` finds it.
$(BUILD)/workloads/dungeon: tests/workloads/dungeon.cc
	@mkdir -p $(@D) $(BUILD)/symbols
	$(CXX) -std=gnu++17 $(CFLAGS) -Wall -Wextra $(WERROR) -pthread -Wl,--build-id -o $@ $< \
		$(call libs,x11 gl)
	objcopy --only-keep-debug $@ $(BUILD)/symbols/dungeon.debug
	strip $@
