WORKLOADS += $(BUILD)/workloads/waiter $(BUILD)/workloads/libnvidia-spinning.so

$(BUILD)/workloads/libnvidia-spinning.so: tests/workloads/spinning_driver.c tests/workloads/spin.h
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC -Wl,-soname,$(@F) -o $@ $<

$(BUILD)/workloads/waiter: $(BUILD)/objects/tests/workloads/waiter.o \
	$(BUILD)/workloads/libnvidia-spinning.so
	$(LINK) $(call libs,egl) -Wl,-rpath,'$$ORIGIN'
