# The client and the extension.

.PHONY: client extension have-pg-config

have-pg-config:
	@test -n '$(PG_MAJOR)' || { \
		echo 'could not run "$(PG_CONFIG)": install PostgreSQL 15 or later with its headers, or set PG_CONFIG' >&2; \
		exit 1; }

CLIENT := $(CLIENT_DIR)/pg_bulkfill
CLIENT_OBJECTS := $(patsubst src/%.c,$(CLIENT_DIR)/%.o, \
	$(CORE_SOURCES) $(call sources_in,loader))
CLIENT_FLAGS := $(BASE_FLAGS) $(FAULT_FLAGS) $(call sanitize_flags,$(SANITIZE))

# A libpq outside the system's folders must be found at run time too.
RPATH := $(if $(filter /usr/lib /usr/lib64 /usr/lib/%-linux-gnu,$(PG_LIBDIR)),, \
	-Wl$(comma)-rpath$(comma)$(PG_LIBDIR))
CLIENT_LIBS := -L$(PG_PKGLIBDIR) -L$(PG_LIBDIR) $(RPATH) \
	-lpgfeutils -lpgcommon -lpgport -lpq $(CORE_LIBS)

client: $(CLIENT)
	@ln -sf $(CLIENT:build/%=%) build/pg_bulkfill

$(CLIENT): $(CLIENT_OBJECTS)
	$(call say,LINK,$@) $(CC) $(CLIENT_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ \
		$(CLIENT_LIBS)

$(CLIENT_DIR)/loader/%.o: CLIENT_FLAGS += $(PG_FLAGS)

$(CLIENT_DIR)/%.o: src/%.c | have-pg-config
	@mkdir -p $(@D)
	$(call say,CC,$<) $(CC) $(CLIENT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP \
		-c -o $@ $<

-include $(CLIENT_OBJECTS:.o=.d)

# The compiler and tools that a server was built with may not be installed
# here, so ours replace the ones that PGXS remembers.  The server's code needs
# -fno-strict-aliasing and -fwrapv, and its callbacks have fixed parameters.
# The last two flags are for the page checksum and the page check.
EXTENSION_FLAGS := $(WARNINGS) -Wno-unused-parameter -fno-strict-aliasing -fwrapv \
	-ftree-vectorize -fno-semantic-interposition
EXTENSION_OBJECTS := $(patsubst src/%.c,%.o,$(call sources_in,helper walgen))
PGXS_MAKE = $(MAKE) $(SUBMAKE_FLAGS) --no-print-directory -C $(EXTENSION_DIR) \
	-f $(CURDIR)/mk/pgxs.mk TOP=$(CURDIR) with_llvm=no AWK=awk CC='$(CC)' \
	PG_CONFIG='$(abspath $(shell command -v $(PG_CONFIG)))' \
	CFLAGS='$(EXTENSION_FLAGS) $(CFLAGS) -fPIC -MMD -MP' \
	OBJS='$(EXTENSION_OBJECTS)' \
	PG_CPPFLAGS='-I$(CURDIR)/src $(PG_FLAGS) $(FAULT_FLAGS)'

extension: have-pg-config
	@mkdir -p $(addprefix $(EXTENSION_DIR)/,$(sort $(dir $(EXTENSION_OBJECTS))))
	+@$(PGXS_MAKE) all
