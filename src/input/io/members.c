/*
 * members.c
 *	  Give the files in a run's archives paths, and open them by those.
 *
 * An Archive only moves forward.  Each open member has one to itself, so that
 * members are unpacked side by side; afterwards it is kept for a later one.
 */
#include "input/io/members.h"

#include <pthread.h>
#include <search.h>
#include <unistd.h>

#include "input/io/decompress.h"

/*
 * To go back in an archive is to start again.  The order of the names is given
 * up if it would have us read this many times the archive, and so much more.
 */
#define MAX_PASSES 4
#define MAX_EXTRA_BYTES (UINT64_C(1) << 30)

/* Jumping over a member takes about as long as decompressing this much. */
#define JUMP_COST_BYTES 1024

typedef struct Listing Listing;

typedef struct Member
{
	const char *path;
	const Listing *listing;
	int number;
	int64_t size;
	uint64_t cost; /* of getting there from the archive's start, as bytes */
} Member;

typedef VECTOR(Member *) MemberList;

/* An archive that has been listed. */
struct Listing
{
	const char *path;
	struct stat status;
	bool can_jump;
	MemberList members; /* in the order in which they are loaded */
};

struct Members
{
	void (*notice)(bool warning, const char *message);
	VECTOR(Listing *) listings;
	void *by_path; /* a tree for tsearch */

	pthread_mutex_t lock; /* guards the rest */
	Allocations owned;
	VECTOR(Archive *) idle;
};

static const atomic_bool never_abandoned;

Members *
members_create(void (*notice)(bool warning, const char *message))
{
	Members *members = memory_alloc(1, sizeof(Members));

	members->notice = notice;
	pthread_mutex_init(&members->lock, NULL);
	return members;
}

/* For tdestroy: a Member is not the tree's to free. */
static void
keep_node(void *member)
{
	(void) member;
}

void
members_free(Members *members)
{
	if (members == NULL)
		return;
	for (size_t i = 0; i < members->idle.count; i++)
		archive_close(members->idle.items[i]);
	vector_free(&members->idle);
	for (size_t i = 0; i < members->listings.count; i++)
		vector_free(&members->listings.items[i]->members);
	vector_free(&members->listings);
	tdestroy(members->by_path, keep_node);
	allocations_free(&members->owned);
	pthread_mutex_destroy(&members->lock);
	free(members);
}

/* Have "members" free some memory in the end, and return that. */
static void *
keep(Members *members, void *memory)
{
	pthread_mutex_lock(&members->lock);
	allocations_add(&members->owned, memory);
	pthread_mutex_unlock(&members->lock);
	return memory;
}

const char *
members_name(Members *members, const char *archive_path, const Archive *archive)
{
	Buffer path = {0};
	char *copy;

	buffer_printf(&path, "%s/%s", archive_path, archive_member(archive)->name);
	copy = memory_strdup(path.data);
	buffer_free(&path);
	return keep(members, copy);
}

/* Order Members by their paths, with numbers in their order, as in a folder. */
static int
compare_paths(const void *left, const void *right)
{
	return strverscmp(((const Member *) left)->path,
					  ((const Member *) right)->path);
}

/* The same for pointers to them. */
static int
compare_pointed_paths(const void *left, const void *right)
{
	return compare_paths(*(Member *const *) left, *(Member *const *) right);
}

/* Order pointers to Members as their archive stores them. */
static int
compare_numbers(const void *left, const void *right)
{
	return (*(Member *const *) left)->number -
		   (*(Member *const *) right)->number;
}

/* Return the member with this path, or NULL. */
static const Member *
find_member(const Members *members, const char *path)
{
	Member *const *node =
		tfind(&(Member){.path = path}, &members->by_path, compare_paths);

	return node != NULL ? *node : NULL;
}

/* Open a file, and set *archive if it is one, or else to NULL. */
static bool
open_archive(const char *path, Archive **archive, LoadError *err)
{
	InputFile *file = file_open(path, &never_abandoned, err);
	Stream *stream = file != NULL ? &file->stream : NULL;
	bool found = false;
	bool ok = file != NULL && decompress_if_needed(&stream, err) &&
			  archive_is_next(stream, &found, err);

	*archive = found ? archive_open(file, stream, err) : NULL;
	if (!found)
		stream_close(stream);
	return ok && (!found || *archive != NULL);
}

/* Walk through an archive, and record its members. */
static bool
read_listing(Members *members, Listing *listing, Archive *archive,
			 LoadError *err)
{
	const ArchiveMember *found = archive_member(archive);

	listing->status = archive_file(archive)->status;
	listing->can_jump = archive_can_jump(archive);
	while (found->name != NULL)
	{
		Member *member = keep(members, memory_alloc(1, sizeof(Member)));
		Member **node;

		*member = (Member){members_name(members, listing->path, archive),
						   listing, found->number, found->size,
						   listing->can_jump
							   ? (uint64_t) found->number * JUMP_COST_BYTES
							   : found->offset + (uint64_t) found->size};
		if ((node = tsearch(member, &members->by_path, compare_paths)) == NULL)
			memory_exhausted();
		if (*node != member)
			return error_set(err, "the archive has two files named \"%s\"",
							 found->name);
		vector_push(&listing->members, member);
		if (!archive_advance(archive, err))
			return false;
	}
	return true;
}

/*
 * Sort an archive's members by name, unless that would take too long to read.
 */
static void
choose_order(const Members *members, MemberList *list)
{
	const Member *last = list->items[list->count - 1];
	uint64_t cost = 0;
	Buffer message = {0};

	qsort(list->items, list->count, sizeof(void *), compare_pointed_paths);
	for (size_t i = 1; i < list->count; i++)
		if (list->items[i]->number < list->items[i - 1]->number)
			cost += list->items[i - 1]->cost;
	if (cost <= MAX_PASSES * last->cost + MAX_EXTRA_BYTES)
		return;

	qsort(list->items, list->count, sizeof(void *), compare_numbers);
	buffer_printf(
		&message,
		"the files in \"%s\" are loaded in the order stored, which is far from that of their names",
		last->listing->path);
	members->notice(true, message.data);
	buffer_free(&message);
}

/* Set *listing to that of the archive at a path, or to NULL if it is none. */
static bool
find_listing(Members *members, const char *path, Listing **listing,
			 LoadError *err)
{
	Archive *archive = NULL;
	struct stat status;
	bool ok = true;

	for (size_t i = 0; i < members->listings.count; i++)
		if (strcmp((*listing = members->listings.items[i])->path, path) == 0)
			return true;
	*listing = NULL;

	/* Whatever is wrong with any other path is reported when it is read. */
	if (strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
		S_ISREG(status.st_mode) && status.st_size > 0 &&
		access(path, R_OK) == 0)
		ok = open_archive(path, &archive, err);
	if (archive == NULL)
		return ok;

	*listing = keep(members, memory_alloc(1, sizeof(Listing)));
	(*listing)->path = keep(members, memory_strdup(path));
	vector_push(&members->listings, *listing);
	ok = read_listing(members, *listing, archive, err);
	archive_close(archive);
	if (ok && (*listing)->members.count > 1)
		choose_order(members, &(*listing)->members);
	return ok;
}

bool
members_list(Members *members, const char *path, PathList *paths,
			 LoadError *err)
{
	Listing *listing;

	if (!find_listing(members, path, &listing, err))
	{
		err->file = keep(members, memory_strdup(path));
		return false;
	}
	if (listing == NULL)
		vector_push(paths, memory_strdup(path));
	for (size_t i = 0; listing != NULL && i < listing->members.count; i++)
		vector_push(paths, memory_strdup(listing->members.items[i]->path));
	return true;
}

void
members_list_archives(const Members *members, PathList *paths)
{
	for (size_t i = 0; i < members->listings.count; i++)
		vector_push(paths, memory_strdup(members->listings.items[i]->path));
}

bool
members_probe(const Members *members, const char *path, FileFacts *facts,
			  LoadError *err)
{
	const Member *member = members != NULL ? find_member(members, path) : NULL;

	*facts = (FileFacts){0};
	if (member == NULL)
		return file_probe(path, &facts->size, err);
	*facts = (FileFacts){member->size, true, !member->listing->can_jump};
	return true;
}

/* Keep an archive for a later member, once its current one has been read. */
static void
put_back(void *arg, Archive *archive)
{
	Members *members = arg;

	pthread_mutex_lock(&members->lock);
	vector_push(&members->idle, archive);
	pthread_mutex_unlock(&members->lock);
}

/* Has this open archive yet to come to the member? */
static bool
leads_to(const Archive *archive, const Member *member)
{
	const struct stat *status = &archive_file(archive)->status;

	return status->st_dev == member->listing->status.st_dev &&
		   status->st_ino == member->listing->status.st_ino &&
		   archive_member(archive)->number < member->number;
}

/*
 * Take the idle archive that is nearest before the member.  If there is none,
 * return NULL, and close one, so that they do not pile up.
 */
static Archive *
take_idle(Members *members, const Member *member)
{
	Archive **idle;
	Archive *taken = NULL;
	size_t best = 0;

	pthread_mutex_lock(&members->lock);
	idle = members->idle.items;
	for (size_t i = 1; i < members->idle.count; i++)
		if (leads_to(idle[i], member) &&
			(!leads_to(idle[best], member) ||
			 archive_member(idle[i])->number >
				 archive_member(idle[best])->number))
			best = i;
	if (members->idle.count > 0)
	{
		taken = idle[best];
		idle[best] = idle[--members->idle.count];
	}
	pthread_mutex_unlock(&members->lock);

	if (taken != NULL && leads_to(taken, member))
		return taken;
	archive_close(taken);
	return NULL;
}

InputFile *
members_open(Members *members, const char *path, LoadError *err)
{
	const Member *member = find_member(members, path);
	Archive *archive = take_idle(members, member);
	bool ok = archive != NULL ||
			  (open_archive(member->listing->path, &archive, err) &&
			   (archive != NULL || file_report_change(err)));

	if (ok)
	{
		archive_file(archive)->status = member->listing->status;
		ok = file_check_unchanged(archive_file(archive), err);
	}
	while (ok && archive_member(archive)->number < member->number)
		ok = archive_advance(archive, err) &&
			 (archive_member(archive)->name != NULL || file_report_change(err));
	if (ok)
		return archive_open_member(archive, put_back, members);
	archive_close(archive);
	return NULL;
}
