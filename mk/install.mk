# Installing into the server's own folders, under DESTDIR if that is set.

.PHONY: install install-client install-extension deb
.PHONY: uninstall uninstall-client uninstall-extension

ifneq ($(and $(FAULTS),$(filter install% deb,$(MAKECMDGOALS))),)
$(error a build with FAULTS is for tests, and cannot be installed)
endif

BINDIR ?= $(PG_BINDIR)
MANDIR ?= $(call pg_config,--mandir)

# Shells look for completions under a prefix's share, not in the server's own.
SHAREDIR ?= $(if $(filter /usr/%,$(BINDIR)),/usr/local,$(BINDIR)/..)/share

INSTALLED_CLIENT = $(DESTDIR)$(BINDIR)/pg_bulkfill
INSTALLED_MANUAL = $(DESTDIR)$(MANDIR)/man1/pg_bulkfill.1
INSTALLED_BASH = $(DESTDIR)$(SHAREDIR)/bash-completion/completions/pg_bulkfill
INSTALLED_ZSH = $(DESTDIR)$(ZSHDIR)/_pg_bulkfill
ZSHDIR ?= $(SHAREDIR)/zsh/site-functions

install: install-client install-extension
uninstall: uninstall-client uninstall-extension

install-client: $(CLIENT)
	install -D -m 755 $(CLIENT) '$(INSTALLED_CLIENT)'
	install -D -m 644 pg_bulkfill.1 '$(INSTALLED_MANUAL)'
	install -D -m 644 completion/pg_bulkfill.bash '$(INSTALLED_BASH)'
	install -D -m 644 completion/_pg_bulkfill '$(INSTALLED_ZSH)'

uninstall-client: have-pg-config
	rm -f '$(INSTALLED_CLIENT)' '$(INSTALLED_MANUAL)' '$(INSTALLED_BASH)' \
		'$(INSTALLED_ZSH)'

install-extension: extension
	+@$(PGXS_MAKE) install DESTDIR='$(abspath $(DESTDIR))'

uninstall-extension: have-pg-config
	@mkdir -p $(EXTENSION_DIR)
	+@$(PGXS_MAKE) uninstall DESTDIR='$(abspath $(DESTDIR))'

DEBDIR ?= build/deb

deb:
	@$(call need_packages,build deb)
	+@$(PARALLEL_MAKE) all
	+@MAKE='$(MAKE)' PG_CONFIG='$(PG_CONFIG)' scripts/make-debs '$(DEBDIR)'
