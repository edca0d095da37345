/*
 * privileges.c
 *	  Find and lock a load's table, for a role that COPY would let in.
 */
#include "postgres.h"

#include "helper/rules/privileges.h"

#include "access/relation.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "walgen/compat.h"

/* What the load means to do, for check_privileges to judge. */
typedef struct Needs
{
	const Bitmapset *given;
	bool truncate;
} Needs;

/*
 * Has the current role INSERT on the table, or else on every given column?
 * This is the test that DoCopy() has the executor make.
 */
static bool
may_insert(Oid relid, const Bitmapset *given)
{
	Oid role = GetUserId();
	int attnum = -1;

	if (pg_class_aclcheck(relid, role, ACL_INSERT) == ACLCHECK_OK)
		return true;
	while ((attnum = bms_next_member(given, attnum)) >= 0)
		if (pg_attribute_aclcheck(relid, (AttrNumber) attnum, role,
								  ACL_INSERT) != ACLCHECK_OK)
			return false;
	return !bms_is_empty(given);
}

/*
 * Refuse a role that lacks the load's privileges, and refuse system tables.
 * As the callback of RangeVarGetRelidExtended(), this runs before the lock is
 * asked for, since even waiting for it blocks others.
 */
static void
check_privileges(const RangeVar *name, Oid relid, Oid old_relid, void *arg)
{
	const Needs *needs = arg;

	if (!OidIsValid(relid))
		return;
	if (!may_insert(relid, needs->given) ||
		(needs->truncate &&
		 pg_class_aclcheck(relid, GetUserId(), ACL_TRUNCATE) != ACLCHECK_OK))
		aclcheck_error(ACLCHECK_NO_PRIV,
					   get_relkind_objtype(get_rel_relkind(relid)),
					   name->relname);
	if (IsCatalogRelationOid(relid) ||
		get_rel_relkind(relid) == RELKIND_TOASTVALUE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot load system table \"%s\"", name->relname));
}

Oid
privileges_find_table(const char *name, const Bitmapset *given, bool truncate,
					  LOCKMODE lockmode)
{
	Needs needs = {given, truncate};

	return RangeVarGetRelidExtended(
		makeRangeVarFromNameList(compat_parse_qualified_name(name)), lockmode,
		0, check_privileges, &needs);
}

Relation
privileges_open_table(const char *name, const Bitmapset *given, bool truncate,
					  LOCKMODE lockmode)
{
	Oid relid = privileges_find_table(name, given, truncate, lockmode);

	/* The lock has kept out any change that matters from here on. */
	Relation rel = relation_open(relid, NoLock);

	if (check_enable_rls(relid, InvalidOid, false) == RLS_ENABLED)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot load table \"%s\", which is under row-level "
				   "security",
				   RelationGetRelationName(rel)),
			errdetail("COPY FROM is not supported with row-level security."),
			errhint("Use INSERT statements, or a role that bypasses it."));
	return rel;
}
