# Builds pg_bulkfill, client and extension, for the server that PG_CONFIG
# names.  DEVELOPERS.md describes the targets and variables.

PG_CONFIG ?= pg_config
PYTHON ?= /usr/bin/python3

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

all: client extension

include mk/config.mk
include mk/build.mk
include mk/install.mk
include mk/check.mk
include mk/stress.mk
include mk/bench.mk
include mk/lint.mk

clean:
	rm -rf build
