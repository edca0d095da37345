# The tests.

.PHONY: check check-unit check-integration

# The integration tests spend part of their time waiting, hence one more job.
check:
	@$(call need_packages,build server test)
	+@$(PARALLEL_MAKE) FAULTS=1 all check-unit
	+@$(MAKE) --no-print-directory check-integration \
		PYTEST_ARGS="-n $$(($(JOBS) + 1)) $$PYTEST_ARGS"

# Each tests/unit/test_NAME.c is a program.  It takes what it needs from an
# archive of the core modules, of those of the loader that call no library, and
# of the other files in tests/unit.
UNIT_SANITIZE := $(or $(SANITIZE),address$(comma)undefined)
UNIT_DIR := $(call build_folder,unit-$(UNIT_SANITIZE))
UNIT_FLAGS := $(BASE_FLAGS) -Itests/unit $(PG_FLAGS) \
	$(call sanitize_flags,$(UNIT_SANITIZE))
UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_NAMES := $(or $(T),$(UNIT_SOURCES:tests/unit/test_%.c=%))
UNIT_LOADER := $(addprefix src/loader/,driver.c copyin/linemap.c \
	direct/pagebuffers.c protocol/sections.c)
UNIT_OBJECTS := $(patsubst %.c,$(UNIT_DIR)/%.o,$(CORE_SOURCES) $(UNIT_LOADER) \
	$(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c)))

check-unit: $(UNIT_NAMES:%=check-unit-%)

check-unit-%: $(UNIT_DIR)/test_%
	@$<

$(UNIT_DIR)/test_%: $(UNIT_DIR)/tests/unit/test_%.o $(UNIT_DIR)/libunit.a
	$(call say,LINK,$@) $(CC) $(UNIT_FLAGS) $(LDFLAGS) -o $@ $^ \
		$$(pkg-config --libs check) $(CORE_LIBS)

$(UNIT_DIR)/libunit.a: $(UNIT_OBJECTS)
	@rm -f $@
	$(call say,AR,$@) $(AR) qcs $@ $^

$(UNIT_DIR)/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC,$<) $(CC) $(UNIT_FLAGS) $(CPPFLAGS) $(CFLAGS) -O1 -MMD -MP \
		-c -o $@ $<

-include $(UNIT_OBJECTS:.o=.d) $(UNIT_SOURCES:%.c=$(UNIT_DIR)/%.d)

# The harness builds the client and the extension itself, with FAULTS=1.
check-integration: have-pg-config
	+PG_CONFIG='$(PG_CONFIG)' $(PYTHON) -m pytest $(PYTEST_ARGS)
