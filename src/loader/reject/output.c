/*
 * output.c
 *	  A file that a load writes skipped rows to.
 */
#include "loader/reject/output.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool
output_spares_inputs(const char *path, FileList inputs, LoadError *err)
{
	struct stat output;
	struct stat input;

	if (stat(path, &output) != 0 || !S_ISREG(output.st_mode))
		return true;
	for (int i = 0; i < inputs.count; i++)
	{
		const char *name = inputs.paths[i];
		int failed = strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &input)
											: stat(name, &input);

		if (!failed && input.st_dev == output.st_dev &&
			input.st_ino == output.st_ino)
			return error_set_usage(
				err, "reject file \"%s\" is also an input file", path);
	}
	return true;
}

bool
output_open(Output *output, const char *path, const char *mode, LoadError *err)
{
	if ((output->file = fopen(path, mode)) == NULL)
		return error_set_errno(err, "could not open reject file \"%s\"", path);
	output->path = memory_strdup(path);
	return true;
}

bool
output_report_failure(const Output *output, LoadError *err)
{
	return error_set_errno(err, "could not write to reject file \"%s\"",
						   output->path);
}

bool
output_sync(const Output *output, LoadError *err)
{
	/* Pipes and terminals cannot be synced. */
	return output->file == NULL ||
		   (fflush(output->file) == 0 &&
			(fsync(fileno(output->file)) == 0 || errno == EINVAL)) ||
		   output_report_failure(output, err);
}

void
output_close(Output *output)
{
	if (output->file != NULL)
		fclose(output->file);
	free(output->path);
	*output = (Output){0};
}
