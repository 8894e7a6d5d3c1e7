WORKLOADS += $(BUILD)/workloads/pipelines $(BUILD)/workloads/gl-programs

PIPELINE_SHADERS := $(patsubst %,$(BUILD)/pipelines.%.h,vert frag comp rgen)

$(BUILD)/pipelines.%.h: tests/workloads/pipelines.glsl
	@mkdir -p $(@D)
	glslangValidator --quiet --target-env vulkan1.2 -S $* -DSTAGE_$* --vn $*_code -o $@ $<

$(BUILD)/objects/tests/workloads/pipelines.o tidy/tests/workloads/pipelines.c: $(PIPELINE_SHADERS)

$(BUILD)/workloads/pipelines $(BUILD)/workloads/gl-programs: $(BUILD)/workloads/%: \
	$(BUILD)/objects/tests/workloads/%.o
	@mkdir -p $(@D)
	$(LINK) $(call libs,x11 egl gl)
