/*
 * appname.c
 *	  Show the load's table and phase in application_name.
 */
#include "loader/run/appname.h"

#include <stdio.h>
#include <string.h>

Label
appname_label(const TableLoad *load)
{
	Label label = {""};
	int room = (int) (sizeof(label.text) - sizeof(APPLICATION_NAME " : "));

	if (connection_session(load->run->leader)->has_own_name)
		return label;
	snprintf(label.text, sizeof(label.text), APPLICATION_NAME " %.*s: ", room,
			 load->target->relname);

	/*
	 * The server keeps only printable ASCII, and some versions spell out the
	 * rest.
	 */
	for (char *c = label.text; *c != '\0'; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	return label;
}

/* SET takes no parameters, but set_config() would take a snapshot. */
bool
appname_show(const TableLoad *load, Connection *connection, Phase phase,
			 LoadError *err)
{
	Label label = appname_label(load);
	bool pooled = connection_is_pooled(connection);
	Buffer text = {0};
	char *literal;
	bool ok;

	/*
	 * A pooler's next client is not to find the name, and ANALYZE has no
	 * transaction block.
	 */
	if (label.text[0] == '\0' || (pooled && phase == PHASE_ANALYZE))
		return true;
	buffer_printf(&text, "%s%s", label.text, progress_phase_name(phase));
	if ((literal = PQescapeLiteral(connection_handle(connection), text.data,
								   text.len)) == NULL)
		memory_exhausted();
	text.len = 0;
	buffer_printf(&text, "SET %s application_name = %s",
				  pooled ? "LOCAL" : "SESSION", literal);
	ok = connection_execute(connection, text.data, err);
	PQfreemem(literal);
	buffer_free(&text);
	return ok;
}
