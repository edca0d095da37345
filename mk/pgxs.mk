# The extension, as PGXS sees it.  build.mk runs this in the output folder,
# and gives it OBJS.

VPATH = $(TOP)/src/helper
vpath %.c $(TOP)/src

MODULE_big = pg_bulkfill
EXTENSION = pg_bulkfill
DATA = $(notdir $(wildcard $(TOP)/src/helper/*.sql))

# Not every server is built with zstd.
SHLIB_LINK = -lzstd

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
-include $(OBJS:.o=.d)
