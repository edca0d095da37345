# Formatting and static checks, of everything or of FILES.

.PHONY: format lint lint-format lint-layers lint-c lint-shell lint-python

FILES ?= $(shell git ls-files --cached --others --exclude-standard 2>/dev/null)
LINTED = $(wildcard $(FILES))
C_FILES = $(filter %.c %.h,$(LINTED))
PYTHON_FILES = $(filter %.py,$(LINTED))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))
SHELL_FILES = $(if $(LINTED),$(filter %.bash,$(LINTED)) $(shell \
	awk 'FNR == 1 && /^.!.*[\/ ](ba)?sh$$/ {print FILENAME} {nextfile}' $(LINTED)))

# $(call run_on,command,files) does nothing if there are no files.
run_on = $(if $(strip $(2)),$(call say,$(firstword $(1)),) $(1) $(2))

format:
	$(call run_on,clang-format -i,$(C_FILES))
	$(call run_on,black --quiet,$(PYTHON_FILES))

lint: lint-format lint-layers lint-c lint-shell lint-python

lint-format:
	$(call run_on,clang-format --dry-run --Werror,$(C_FILES))
	$(call run_on,black --quiet --diff --check,$(PYTHON_FILES))

lint-layers:
	$(call say,check_layers,) $(PYTHON) scripts/check_layers.py

# A target for each file, so that make -j shares them out.
ifneq ($(filter lint lint-c,$(MAKECMDGOALS)),)
lint-c: $(addprefix tidy/,$(filter %.c,$(C_FILES)))
endif

TIDY_FLAGS = $(BASE_FLAGS) -Itests/unit -DBULKFILL_FAULTS $(PG_FLAGS)
tidy/src/helper/% tidy/src/walgen/%: TIDY_FLAGS += -std=gnu11 $(EXTENSION_FLAGS)

tidy/%:
	$(call say,clang-tidy,$*) out=$$(clang-tidy --quiet $* -- $(TIDY_FLAGS) 2>&1) || \
		{ printf '%s\n' "$$out"; exit 1; }

lint-shell:
	$(call run_on,shellcheck,$(SHELL_FILES))

lint-python:
	$(call run_on,flake8,$(PYTHON_FILES))
	$(call run_on,mypy --strict,$(TYPED_FILES))
