WORKLOADS += $(BUILD)/workloads/requests

$(BUILD)/workloads/requests: tests/workloads/requests.c tests/workloads/spin.h | $(BUILD)/ittapi
	@mkdir -p $(@D)
	$(COMPILE) -isystem $(ITTAPI)/include -pthread -o $@ $< $(ITTAPI)/lib/libittnotify.a
