/*
 * shared.c
 *	  What a load's leader shares with its writers, and the fence between them.
 */
#include "postgres.h"

#include "helper/core/shared.h"

#include "miscadmin.h"

/* What a writer presents: the load's segment, and proof that it may write. */
typedef struct Token
{
	dsm_handle handle;
	uint8 secret[SECRET_BYTES];
} Token;

/* Return the tranche of this session's LWLocks, allocating it on first use. */
static int
get_tranche(void)
{
	static int tranche = 0;

	if (tranche == 0)
	{
		tranche = LWLockNewTrancheId();
		LWLockRegisterTranche(tranche, "pg_bulkfill");
	}
	return tranche;
}

dsm_segment *
shared_create(int ntargets)
{
	Size size = add_size(offsetof(SharedLoad, targets),
						 mul_size(ntargets, sizeof(SharedTarget)));
	dsm_segment *segment = dsm_create(size, 0);
	SharedLoad *shared = dsm_segment_address(segment);

	memset(shared, 0, size);
	if (!pg_strong_random(shared->secret, SECRET_BYTES))
		ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR),
				errmsg("could not generate a random token"));
	shared->database = MyDatabaseId;
	shared->role = GetUserId();
	LWLockInitialize(&shared->fence, get_tranche());
	pg_atomic_init_u32(&shared->closed, 0);

	shared->ntargets = ntargets;
	for (int i = 0; i < ntargets; i++)
	{
		LWLockInitialize(&shared->targets[i].reserve_lock, get_tranche());
		pg_atomic_init_u32(&shared->targets[i].claimed, 0);
		pg_atomic_init_u64(&shared->targets[i].nbegun, 0);
		pg_atomic_init_u64(&shared->targets[i].npages, 0);
		pg_atomic_init_u64(&shared->targets[i].ntuples, 0);
	}
	dsm_pin_mapping(segment);
	return segment;
}

bytea *
shared_make_token(dsm_segment *segment)
{
	const SharedLoad *shared = dsm_segment_address(segment);
	bytea *result = palloc(VARHDRSZ + sizeof(Token));
	Token token = {.handle = dsm_segment_handle(segment)};

	memcpy(token.secret, shared->secret, SECRET_BYTES);
	SET_VARSIZE(result, VARHDRSZ + sizeof(Token));
	memcpy(VARDATA(result), &token, sizeof(Token));
	return result;
}

/*
 * The closed flag is set before the fence is waited for, or a stream of
 * writers could starve the leader.
 */
void
shared_close(SharedLoad *shared)
{
	pg_atomic_exchange_u32(&shared->closed, 1);
	LWLockAcquire(&shared->fence, LW_EXCLUSIVE);
	LWLockRelease(&shared->fence);
}

/* Refuse a token that is wrong, or whose load has been closed. */
static void
report_no_load(void)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the token does not belong to an open load"),
			errdetail("The session that began the load may have ended."));
}

/*
 * Does the segment hold the token's load, begun in this database by this role?
 * A stale or invented handle may name a segment of any other kind.
 */
static bool
holds_load(dsm_segment *segment, const Token *token)
{
	const SharedLoad *shared = dsm_segment_address(segment);
	uint8 difference = 0;

	if (dsm_segment_map_length(segment) < offsetof(SharedLoad, targets))
		return false;
	for (int i = 0; i < SECRET_BYTES; i++)
		difference |= shared->secret[i] ^ token->secret[i];
	return difference == 0 && shared->database == MyDatabaseId &&
		   shared->role == GetUserId();
}

SharedLoad *
shared_attach(const bytea *bytes, dsm_segment **attached)
{
	dsm_segment *segment;
	Token token;

	if (VARSIZE_ANY_EXHDR(bytes) != sizeof(Token))
		report_no_load();
	memcpy(&token, VARDATA_ANY(bytes), sizeof(Token));

	/* The leader may write too, and has the segment already. */
	*attached = NULL;
	segment = dsm_find_mapping(token.handle);
	if (segment == NULL)
		segment = *attached = dsm_attach(token.handle);
	if (segment == NULL || !holds_load(segment, &token))
		report_no_load();
	return dsm_segment_address(segment);
}

void
shared_detach(dsm_segment *attached)
{
	if (attached != NULL)
		dsm_detach(attached);
}

void
shared_enter(SharedLoad *shared)
{
	/* If the leader waits for the lock, don't so much as queue behind it. */
	if (pg_atomic_read_u32(&shared->closed) != 0)
		report_no_load();
	LWLockAcquire(&shared->fence, LW_SHARED);
	if (pg_atomic_read_u32(&shared->closed) != 0)
		report_no_load();
}

void
shared_leave(SharedLoad *shared)
{
	LWLockRelease(&shared->fence);
}
