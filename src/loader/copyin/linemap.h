/*
 * linemap.h
 *	  From the number of a row in a COPY statement back to its file and line.
 */
#ifndef BULKFILL_LINEMAP_H
#define BULKFILL_LINEMAP_H

#include <stdio.h>

#include "input/chunk/batch.h"

/* From row number "first" on, rows are on consecutive lines. */
typedef struct LineRun
{
	uint64_t first;
	const Source *source;
	uint64_t line;
} LineRun;

#define LINEMAP_RUNS 4096

/*
 * The server may object to any row until the statement ends, so no run can be
 * forgotten.  Older ones go to a temporary file.  A zeroed map is empty.
 */
typedef struct LineMap
{
	uint64_t nrows;
	int nruns;
	LineRun runs[LINEMAP_RUNS];
	FILE *older;
	bool lost_older;
} LineMap;

/* The slow path of linemap_add: start a run at the row just counted. */
extern void linemap_add_run(LineMap *map, const Source *source, uint64_t line);

/* Note the file and line of the statement's next row. */
static inline void
linemap_add(LineMap *map, const Source *source, uint64_t line)
{
	const LineRun *last = &map->runs[map->nruns > 0 ? map->nruns - 1 : 0];

	map->nrows++;
	if (map->nruns == 0 || last->source != source ||
		last->line + (map->nrows - last->first) != line)
		linemap_add_run(map, source, line);
}

/*
 * Return the source of a row, counting from 1, and set *line to its line there.
 * Returns NULL if the row is unknown.
 */
extern const Source *linemap_find(const LineMap *map, uint64_t row,
								  uint64_t *line);

/* Empty the map, and close its temporary file. */
extern void linemap_clear(LineMap *map);

#endif
