WORKLOADS += $(BUILD)/workloads/locker

$(BUILD)/workloads/locker: tests/workloads/locker.c tests/workloads/spin.h | $(BUILD)/ittapi
	@mkdir -p $(@D)
	$(COMPILE) -O2 -isystem $(ITTAPI)/include -pthread -o $@ $< $(ITTAPI)/lib/libittnotify.a
