# The long tests, and those that need further tools.

.PHONY: stress fuzz check-threads check-neon

RUNS ?= 100
TABLES ?= 500

stress:
	@$(call need_packages,build server test)
	+BULKFILL_RUNS=$(RUNS) BULKFILL_TABLES=$(TABLES) BULKFILL_MERGES=$(TABLES) \
		$(MAKE) --no-print-directory check-integration \
	 PYTEST_ARGS="-n $(JOBS) -k 'random_' $$PYTEST_ARGS"

# Without TZ, libarchive's mktime() allocates under a lock that TSan cannot see.
check-threads: export TZ = UTC
check-threads:
	@$(call need_packages,build server test)
	+$(MAKE) --no-print-directory check-integration SANITIZE=thread \
		PYTEST_ARGS="-n $(JOBS) -m 'not unsanitized' $$PYTEST_ARGS"

# Each tests/fuzz/fuzz_NAME.c is a target.  Corpora and findings stay in build/.
FUZZ_SECONDS ?= 60
FUZZ_DIR := build/fuzz
FUZZ_FLAGS := $(BASE_FLAGS) -Itests/unit -O1 -g \
	$(call sanitize_flags,address$(comma)undefined)
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ_DIR)/%.o,$(CORE_SOURCES) \
	tests/unit/reading.c tests/unit/building.c src/helper/core/stamp.c)

fuzz:
	@$(call need_packages,build fuzz)
	+@$(PARALLEL_MAKE) $(addprefix fuzz-,$(or $(T),$(FUZZ_NAMES)))

fuzz-%: $(FUZZ_DIR)/fuzz_%
	@mkdir -p $<.corpus
	@$< -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -dict=tests/fuzz/words.dict \
		-artifact_prefix=$<- $<.corpus >$<.log 2>&1 || { tail -n 40 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"

$(FUZZ_DIR)/fuzz_%: $(FUZZ_DIR)/tests/fuzz/fuzz_%.o $(FUZZ_OBJECTS)
	$(call say,LINK,$@) clang $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(CORE_LIBS) \
		-L$(PG_PKGLIBDIR) -L$(PG_LIBDIR) -lpgcommon

$(FUZZ_DIR)/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC,$<) clang $(FUZZ_FLAGS) $(PG_FLAGS) -fsanitize=fuzzer-no-link \
		-MMD -MP -c -o $@ $<

-include $(FUZZ_OBJECTS:.o=.d) $(FUZZ_NAMES:%=$(FUZZ_DIR)/tests/fuzz/fuzz_%.d)

# The NEON kernel against the scalar one, in an emulator.
NEON_TEST := build/neon/compare_kernels

check-neon:
	@$(call need_packages,neon)
	@mkdir -p $(dir $(NEON_TEST))
	$(call say,CC,$(NEON_TEST)) aarch64-linux-gnu-gcc $(BASE_FLAGS) -Itests/unit -O2 \
		-static -o $(NEON_TEST) tests/cross/compare_kernels.c src/input/lex/kernel.c \
		src/base/memory.c
	@qemu-aarch64 $(NEON_TEST) neon
