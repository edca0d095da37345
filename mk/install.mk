# Installing into the server's own folders, under DESTDIR if that is set.

.PHONY: install install-client install-extension
.PHONY: uninstall uninstall-client uninstall-extension

ifneq ($(and $(FAULTS),$(filter install%,$(MAKECMDGOALS))),)
$(error a build with FAULTS is for tests, and cannot be installed)
endif

BINDIR ?= $(PG_BINDIR)

install: install-client install-extension
uninstall: uninstall-client uninstall-extension

install-client: $(CLIENT)
	install -D -m 755 $(CLIENT) '$(DESTDIR)$(BINDIR)/pg_bulkfill'

uninstall-client: have-pg-config
	rm -f '$(DESTDIR)$(BINDIR)/pg_bulkfill'

install-extension: extension
	+@$(PGXS_MAKE) install DESTDIR='$(abspath $(DESTDIR))'

uninstall-extension: have-pg-config
	@mkdir -p $(EXTENSION_DIR)
	+@$(PGXS_MAKE) uninstall DESTDIR='$(abspath $(DESTDIR))'
