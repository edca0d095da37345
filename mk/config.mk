# Compiler flags, and the folder under build/ that each combination of server
# and options gets, so that changing either never reuses a stale object.

comma := ,
pg_config = $(shell $(PG_CONFIG) $(1) 2>/dev/null)
sources_in = $(sort $(shell find $(addprefix src/,$(1)) -name '*.c'))

PG_MAJOR := $(shell $(PG_CONFIG) --version 2>/dev/null | \
	sed 's/^PostgreSQL \([0-9]*\).*/\1/')
PG_BINDIR := $(call pg_config,--bindir)
PG_LIBDIR := $(call pg_config,--libdir)
PG_PKGLIBDIR := $(call pg_config,--pkglibdir)
PG_INCLUDEDIRS := $(call pg_config,--includedir-server --includedir) \
	$(call pg_config,--pkgincludedir)/internal

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
	-Wvla -Wformat=2 -Wpointer-arith $(if $(WERROR),-Werror)
FAULT_FLAGS := $(if $(FAULTS),-DBULKFILL_FAULTS)
sanitize_flags = $(if $(1),-fsanitize=$(1) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)

BASE_FLAGS := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -Isrc \
	$(WARNINGS)
PG_FLAGS := $(addprefix -isystem ,$(PG_INCLUDEDIRS)) \
	-idirafter $(CURDIR)/mk/include

# These need no PostgreSQL, so they can be tested and fuzzed alone.
CORE_SOURCES := $(call sources_in,base input pagebuild)
CORE_LIBS = $(ARCHIVE_LIBS) -lzstd -lz -llz4 -lcsv -lm -ldl -pthread

# The shared libarchive brings in the system's C++ library, by way of formats
# that we do not use.  A libduckdb that needs a newer one could then not be
# loaded, so the static one is used where there is one.
ARCHIVE_STATIC := $(wildcard $(shell $(CC) -print-file-name=libarchive.a))
ARCHIVE_LIBS ?= $(if $(ARCHIVE_STATIC),$(ARCHIVE_STATIC) -llzma -lbz2 -lnettle,-larchive)

# $(call build_folder,readable name,everything else that shapes the output)
build_folder = build/$(subst $(comma),-,$(1))-$(shell \
	echo '$(subst ',,$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(WARNINGS) $(2))' | \
	cksum | cut -d' ' -f1)

SERVER_ID := $(call pg_config,--bindir --version)
FLAVOR := pg$(PG_MAJOR)$(if $(FAULTS),-faults)
CLIENT_DIR := $(call build_folder,client-$(FLAVOR)$(SANITIZE:%=-%),$(SERVER_ID))
EXTENSION_DIR := $(call build_folder,extension-$(FLAVOR),$(SERVER_ID))

# One short line per step, unless V=1.
ifeq ($(V),)
say = @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,echo '  $(1) $(2)';)
SUBMAKE_FLAGS := -s
endif

# The targets that start from a bare machine install what they lack, and then
# run make again, since this one may have found no pg_config.
need_packages = CC='$(CC)' PG_CONFIG='$(PG_CONFIG)' PYTHON='$(PYTHON)' \
	scripts/need-packages $(1)
JOBS ?= $(shell n=$$(nproc); echo $$((n < 8 ? n : 8)))
PARALLEL_MAKE = $(MAKE) --no-print-directory --output-sync=target \
	$(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

# For scripts: make -s print-CLIENT_DIR
print-%:
	@echo '$($*)'
