WORKLOADS += $(BUILD)/workloads/wait-mix

$(BUILD)/workloads/wait-mix: tests/workloads/wait-mix.c tests/workloads/spin.h
	@mkdir -p $(@D)
	$(COMPILE) -fno-optimize-sibling-calls -pthread -o $@ $<
