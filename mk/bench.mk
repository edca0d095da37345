# The generator of sample rows, and the demo and benchmarks that use it.

.PHONY: generator demo bench

GENERATOR := build/generate
GENERATOR_SOURCES := $(wildcard data/*.c) src/base/memory.c

generator: $(GENERATOR)

$(GENERATOR): $(GENERATOR_SOURCES) $(wildcard data/*.h) tests/unit/random.h
	@mkdir -p $(@D)
	$(call say,CC,$@) $(CC) $(BASE_FLAGS) -Itests/unit $(CPPFLAGS) $(CFLAGS) \
		$(LDFLAGS) -o $@ $(GENERATOR_SOURCES)

TURNS_SOURCES := bench/turns.c src/input/lex/survey.c src/input/lex/kernel.c \
	src/base/memory.c

build/turns: $(TURNS_SOURCES) $(wildcard src/input/*.h src/input/*/*.h)
	@mkdir -p $(@D)
	$(call say,CC,$@) $(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
		-o $@ $(TURNS_SOURCES)

demo:
	@$(call need_packages,build server)
	+@$(PARALLEL_MAKE) all generator
	@PG_CONFIG='$(PG_CONFIG)' scripts/demo $(ROWS)

# Only a run of every workload at full size redraws the manual's chart.
CHART ?= $(if $(WORKLOAD)$(SIZE),build,docs)/benchmark.svg

bench:
	@$(call need_packages,build server bench)
	+@$(PARALLEL_MAKE) all generator build/turns
	@PG_CONFIG='$(PG_CONFIG)' $(PYTHON) bench/run.py --chart '$(CHART)' \
		$(SIZE:%=--size=%) $(BENCH_ARGS) $(WORKLOAD)
