/*
 * linemap.c
 *	  From the number of a row in a COPY statement back to its file and line.
 */
#include "loader/copyin/linemap.h"

void
linemap_add_run(LineMap *map, const Source *source, uint64_t line)
{
	/*
	 * When the array is full, move its runs to the temporary file.  If that
	 * fails the load goes on, but an error in those rows will lack its line.
	 */
	if (map->nruns == LINEMAP_RUNS)
	{
		if (map->older == NULL && !map->lost_older)
			map->older = tmpfile();
		map->lost_older =
			map->lost_older || map->older == NULL ||
			fwrite(map->runs, sizeof(map->runs), 1, map->older) != 1;
		map->nruns = 0;
	}
	map->runs[map->nruns++] = (LineRun){map->nrows, source, line};
}

const Source *
linemap_find(const LineMap *map, uint64_t row, uint64_t *line)
{
	LineRun found = {0};
	LineRun run;

	if (row == 0 || row > map->nrows)
		return NULL;
	if (row >= map->runs[0].first)
		for (int i = 0; i < map->nruns && map->runs[i].first <= row; i++)
			found = map->runs[i];
	else if (!map->lost_older && fseek(map->older, 0, SEEK_SET) == 0)
		while (fread(&run, sizeof(run), 1, map->older) == 1 && run.first <= row)
			found = run;

	*line = found.line + (row - found.first);
	return found.source;
}

void
linemap_clear(LineMap *map)
{
	if (map->older != NULL)
		fclose(map->older);
	map->older = NULL;
	map->lost_older = false;
	map->nrows = 0;
	map->nruns = 0;
}
