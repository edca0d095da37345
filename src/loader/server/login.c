/*
 * login.c
 *	  Reach the server as psql does, and then the very same server again.
 *
 * fe_utils' connectDatabase keeps the password in a static variable and would
 * choose among several hosts anew each time, so workers cannot use it.
 */
#include "postgres_fe.h"

#include "loader/server/login.h"

#include "base/vector.h"
#include "common/string.h"

/* A server that only the coordinator can reach may never answer. */
#define ELSEWHERE_TIMEOUT "3"

struct Login
{
	int nparams;
	char **keywords; /* both end in NULL */
	char **values;
};

bool
login_libpq_error(const char *text, LoadError *err)
{
	int first_len = (int) strcspn(text, "\n");
	const char *rest = text + first_len + strspn(text + first_len, "\n\t ");
	size_t used = 0;

	error_set(err, "%.*s", first_len, text);

	/* libpq wraps its explanations; make them one line. */
	while (*rest != '\0' && used < sizeof(err->detail) - 1)
	{
		size_t gap = strspn(rest, "\n\t");

		if (gap == 0)
			err->detail[used++] = *rest++;
		else if (*(rest += gap) != '\0')
			err->detail[used++] = ' ';
	}
	return false;
}

/* Return conn if it is connected; otherwise fill err, free it, return NULL. */
static PGconn *
check_connected(PGconn *conn, LoadError *err)
{
	if (PQstatus(conn) == CONNECTION_OK)
		return conn;
	login_libpq_error(PQerrorMessage(conn), err);
	PQfinish(conn);
	return NULL;
}

/*
 * Try once to connect with this password, which may be NULL.  The database name
 * may be a connection string, which then overrides the other options.
 */
static PGconn *
try_password(const ConnectionOptions *options, const char *password)
{
	static const char *const keywords[] = {
		"host",	  "port", "user", "password", "fallback_application_name",
		"dbname", NULL};
	const char *values[] = {options->host, options->port,	 options->username,
							password,	   APPLICATION_NAME, options->dbname,
							NULL};

	return PQconnectdbParams(keywords, values, true);
}

PGconn *
login_connect(const ConnectionOptions *options, LoadError *err)
{
	char *password = NULL;
	PGconn *conn;

	if (options->password_prompt == CHOICE_ON)
		password = simple_prompt("Password: ", false);
	conn = try_password(options, password);

	if (options->password_prompt == CHOICE_AUTO &&
		PQstatus(conn) == CONNECTION_BAD && PQconnectionNeedsPassword(conn))
	{
		PQfinish(conn);
		password = simple_prompt("Password: ", false);
		conn = try_password(options, password);
	}
	free(password);
	return check_connected(conn, err);
}

/*
 * Return the value that an option must have to reach the same server again.  Of
 * a list of hosts, or of a name's addresses, that is the one that answered.
 */
static const char *
settled_value(PGconn *conn, const PQconninfoOption *option)
{
	if (strcmp(option->keyword, "host") == 0)
		return PQhost(conn);
	if (strcmp(option->keyword, "hostaddr") == 0)
		return PQhostaddr(conn);
	if (strcmp(option->keyword, "port") == 0)
		return PQport(conn);
	if (strcmp(option->keyword, "password") == 0)
		return PQpass(conn);
	return option->val;
}

Login *
login_create(PGconn *conn)
{
	Login *login = memory_alloc(1, sizeof(Login));
	PQconninfoOption *options = PQconninfo(conn);
	size_t noptions = 0;

	if (options == NULL)
		memory_exhausted();
	while (options[noptions].keyword != NULL)
		noptions++;
	login->keywords = memory_alloc(noptions + 1, sizeof(char *));
	login->values = memory_alloc(noptions + 1, sizeof(char *));

	for (size_t i = 0; i < noptions; i++)
	{
		const char *value = settled_value(conn, &options[i]);

		if (value == NULL)
			continue;
		login->keywords[login->nparams] = memory_strdup(options[i].keyword);
		login->values[login->nparams++] = memory_strdup(value);
	}
	PQconninfoFree(options);
	return login;
}

void
login_free(Login *login)
{
	for (int i = 0; i < login->nparams; i++)
	{
		free(login->keywords[i]);
		free(login->values[i]);
	}
	free(login->keywords);
	free(login->values);
	free(login);
}

PGconn *
login_reconnect(const Login *login, LoadError *err)
{
	return check_connected(
		PQconnectdbParams((const char *const *) login->keywords,
						  (const char *const *) login->values, false),
		err);
}

/*
 * Return the value that one of a connection's options has for another server.
 */
static const char *
moved_value(const PQconninfoOption *option, Address address)
{
	if (strcmp(option->keyword, "host") == 0)
		return address.host;
	if (strcmp(option->keyword, "hostaddr") == 0)
		return address.hostaddr;
	if (strcmp(option->keyword, "port") == 0)
		return address.port;
	if (strcmp(option->keyword, "dbname") == 0)
		return address.dbname != NULL ? address.dbname : option->val;
	if (strcmp(option->keyword, "connect_timeout") == 0 && option->val == NULL)
		return ELSEWHERE_TIMEOUT;
	return option->val;
}

/* Append one option to a connection string, with a space after it. */
static void
append_option(Buffer *conninfo, const char *keyword, const char *value)
{
	const char *quote =
		value[0] == '\0' || strpbrk(value, " \t\n\v\f\r") != NULL ? "'" : "";

	buffer_printf(conninfo, "%s=%s", keyword, quote);
	for (; *value != '\0'; value++)
		buffer_printf(conninfo, "%s%c",
					  *value == '\'' || *value == '\\' ? "\\" : "", *value);
	buffer_printf(conninfo, "%s ", quote);
}

/* With a host, an empty hostaddr keeps that of PGHOSTADDR or a service out. */
PGconn *
login_connect_elsewhere(PGconn *first, Address address, LoadError *err)
{
	PQconninfoOption *options = PQconninfo(first);
	Buffer text = {0};
	PGconn *conn;

	if (options == NULL)
		memory_exhausted();
	if (address.hostaddr == NULL)
		address.hostaddr = "";
	for (const PQconninfoOption *each = options; each->keyword != NULL; each++)
	{
		const char *value = moved_value(each, address);

		if (value != NULL)
			append_option(&text, each->keyword, value);
	}
	conn = PQconnectdb(text.data);
	PQconninfoFree(options);
	buffer_free(&text);
	return check_connected(conn, err);
}

/* Is this word in a list, which has a space before and after each? */
static bool
is_among(const char *word, const char *list)
{
	char padded[64];

	snprintf(padded, sizeof(padded), " %s ", word);
	return strstr(list, padded) != NULL;
}

/*
 * Must a later connection be told of this option?  "usual" is its value when
 * none is given, which the environment may have set.
 */
static bool
is_worth_telling(const PQconninfoOption *option, const char *usual)
{
	const char *value = option->val;

	if (is_among(option->keyword, " host port user dbname "))
		return true;
	if (value == NULL || value[0] == '\0' || option->dispchar[0] == '*' ||
		strcmp(option->keyword, "fallback_application_name") == 0)
		return false;
	if (strcmp(option->keyword, "passfile") == 0)
		return strstr(value, "/.pgpass") == NULL;
	return is_among(option->keyword, " options client_encoding ") ||
		   usual == NULL || strcmp(value, usual) != 0;
}

/* libpq lists the options in one order, for a connection or for none. */
void
login_describe(PGconn *conn, Buffer *conninfo)
{
	PQconninfoOption *options = PQconninfo(conn);
	PQconninfoOption *defaults = PQconndefaults();

	if (options == NULL || defaults == NULL)
		memory_exhausted();
	for (int i = 0; options[i].keyword != NULL; i++)
		if (is_worth_telling(&options[i], defaults[i].val))
			append_option(conninfo, options[i].keyword,
						  settled_value(conn, &options[i]));
	conninfo->len -= strlen(" ");
	PQconninfoFree(options);
	PQconninfoFree(defaults);
}

bool
login_is_local(PGconn *conn)
{
	const char *address = PQhostaddr(conn);

	/* A Unix socket has no address. */
	return address[0] == '\0' || strncmp(address, "127.", 4) == 0 ||
		   strcmp(address, "::1") == 0;
}
