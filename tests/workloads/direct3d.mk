SLOW_WORKLOADS += $(BUILD)/workloads/direct3d.exe

$(BUILD)/workloads/direct3d.exe: tests/workloads/windows/direct3d.c
	@mkdir -p $(@D)
	x86_64-w64-mingw32-gcc -O2 -g $(WARNINGS) $(WERROR) -o $@ $< -ld3d11
