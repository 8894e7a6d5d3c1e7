WORKLOADS += $(BUILD)/workloads/wait-mix

$(BUILD)/workloads/wait-mix: tests/workloads/wait-mix.c tests/workloads/spin.h
	@mkdir -p $(@D)
	$(COMPILE) -fno-optimize-sibling-calls -fno-ipa-icf -fno-ipa-cp -fno-ipa-sra -pthread -o $@ $<
