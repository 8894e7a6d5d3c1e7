WORKLOADS += $(BUILD)/workloads/libdraw_beside.so

$(BUILD)/workloads/libdraw_beside.so: tests/workloads/draw_beside.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) -shared -fPIC -o $@ $< $(call libs,sdl2)
