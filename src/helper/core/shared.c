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

void
shared_init_target(SharedTarget *target)
{
	LWLockInitialize(&target->reserve_lock, get_tranche());
	pg_atomic_init_u32(&target->claimed, 0);
	pg_atomic_init_u64(&target->nbegun, 0);
	pg_atomic_init_u64(&target->npages, 0);
	pg_atomic_init_u64(&target->ntuples, 0);
}

/* Create a zeroed segment for a SharedLoad, and copy the annexes into it. */
static dsm_segment *
create_segment(int ntargets, const StringInfoData *annexes)
{
	Size end = add_size(offsetof(SharedLoad, targets),
						mul_size(ntargets, sizeof(SharedTarget)));
	Size size = end;
	dsm_segment *segment;
	SharedLoad *shared;

	for (Annex i = 0; i < NUM_ANNEXES; i++)
		size = add_size(size, MAXALIGN(annexes[i].len));
	segment = dsm_create(size, 0);
	shared = memset(dsm_segment_address(segment), 0, end);
	for (Annex i = 0; i < NUM_ANNEXES; i++)
	{
		if (annexes[i].len == 0)
			continue;
		shared->annexes[i] = end;
		memcpy((char *) shared + end, annexes[i].data, annexes[i].len);
		end += MAXALIGN(annexes[i].len);
	}
	return segment;
}

dsm_segment *
shared_create(int ntargets, const StringInfoData *annexes)
{
	dsm_segment *segment = create_segment(ntargets, annexes);
	SharedLoad *shared = dsm_segment_address(segment);

	if (!pg_strong_random(shared->secret, SECRET_BYTES))
		ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR),
				errmsg("could not generate a random token"));
	shared->database = MyDatabaseId;
	shared->role = GetUserId();
	shared->leader_pid = MyProcPid;
	LWLockInitialize(&shared->fence, get_tranche());
	pg_atomic_init_u32(&shared->closed, 0);
	pg_atomic_init_u64(&shared->logging_us, 0);
	if (shared->annexes[ANNEX_FOREST] != 0)
		SharedFileSetInit(&shared->files, segment);

	shared->ntargets = ntargets;
	for (int i = 0; i < ntargets; i++)
		shared_init_target(&shared->targets[i]);
	dsm_pin_mapping(segment);
	return segment;
}

/* The layout of a TupleDesc itself changes even between minor versions. */
Size
shared_append_desc(StringInfo annex, TupleDesc desc)
{
	int start = annex->len;
	int len = (int) shared_desc_size(desc->natts);
	SharedDesc *copy;

	enlargeStringInfo(annex, len);
	copy = (SharedDesc *) (annex->data + start);
	copy->natts = desc->natts;
	for (int i = 0; i < desc->natts; i++)
		memcpy(&copy->atts[i], TupleDescAttr(desc, i),
			   ATTRIBUTE_FIXED_PART_SIZE);
	annex->len += len;
	return start;
}

TupleDesc
shared_read_desc(SharedDesc *desc, int natts)
{
	Form_pg_attribute *atts = palloc(natts * sizeof(Form_pg_attribute));

	for (int i = 0; i < natts; i++)
		atts[i] = &desc->atts[i];
	return CreateTupleDesc(natts, atts);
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

/* Find a segment, or return NULL.  The leader may write too, and has it. */
static dsm_segment *
find_segment(dsm_handle handle, dsm_segment **attached)
{
	dsm_segment *segment = dsm_find_mapping(handle);

	*attached = segment == NULL ? dsm_attach(handle) : NULL;
	return segment == NULL ? *attached : segment;
}

void *
shared_map(dsm_handle handle, dsm_segment **attached)
{
	dsm_segment *segment = find_segment(handle, attached);

	return segment != NULL ? dsm_segment_address(segment) : NULL;
}

SharedLoad *
shared_attach(const bytea *bytes, dsm_segment **attached)
{
	dsm_segment *segment;
	SharedLoad *shared;
	Token token;

	if (VARSIZE_ANY_EXHDR(bytes) != sizeof(Token))
		report_no_load();
	memcpy(&token, VARDATA_ANY(bytes), sizeof(Token));
	segment = find_segment(token.handle, attached);
	if (segment == NULL || !holds_load(segment, &token))
		report_no_load();

	/* Whoever lets go of the segment last deletes the temporary files. */
	shared = dsm_segment_address(segment);
	if (*attached != NULL && shared->annexes[ANNEX_FOREST] != 0)
		SharedFileSetAttach(&shared->files, segment);
	return shared;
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

BlockRun
shared_reserve(SharedLoad *shared, SharedTarget *target, int npages)
{
	BlockRun run;

	shared_enter(shared);
	LWLockAcquire(&target->reserve_lock, LW_EXCLUSIVE);
	run = segment_make_run(&target->storage, target->next_block, npages);
	segment_reserve(run);
	target->next_block += npages;
	LWLockRelease(&target->reserve_lock);

	/*
	 * Even if this range is never written, the files' new lengths must last: a
	 * short segment would hide the rows that are later put in the next.
	 */
	if (!shared->new_storage)
		segment_request_sync(run);
	return run;
}

void
shared_leave(SharedLoad *shared)
{
	LWLockRelease(&shared->fence);
}
