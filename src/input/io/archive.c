/*
 * archive.c
 *	  Walk through the files of a zip or tar archive, in the order stored.
 *
 * libarchive is glad to salvage what it can, whereas we must fail unless all is
 * there.  So its warnings are errors, and an archive's end is checked here.
 */
#include "input/io/archive.h"

#include <archive_entry.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "input/io/folder.h"
#include "input/io/unpacker.h"

#define TAR_BLOCK_BYTES 512

/* The record that ends a zip file, and where it counts the entries. */
#define ZIP_END "PK\5\6"
#define ZIP_END_BYTES 22
#define ZIP_END_COUNT_OFFSET 10
#define ZIP_END_SIZE_OFFSET 12
#define ZIP_END_START_OFFSET 16
#define ZIP_MAX_COMMENT_BYTES UINT16_MAX

/* In a large one, this record stands just before that. */
#define ZIP64_LOCATOR "PK\6\7"
#define ZIP64_LOCATOR_BYTES 20
#define ZIP64_LOCATOR_START_OFFSET 8
#define ZIP64_END_BYTES 56

struct Archive
{
	Unpacker unpacker;
	InputFile *file;
	locale_t unicode; /* the library gives names in the locale's encoding */
	ArchiveMember member;
};

/* The stream of one member's bytes. */
typedef struct MemberFile
{
	InputFile file;
	Archive *archive;
	void (*release)(void *arg, Archive *archive);
	void *arg;
} MemberFile;

/* Have the library know tar.  It is not to stop where one was appended. */
static void
support_tar(struct archive *library)
{
	archive_read_support_format_tar(library);
	archive_read_set_format_option(library, "tar", "read_concatenated_archives",
								   "1");
}

/* The UnpackerSetup for an archive that is read from its start to its end. */
static void
set_up_streamed(struct archive *library)
{
	support_tar(library);
	archive_read_support_format_zip_streamable(library);
}

/* The one for a plain file, in which zip's own list of members is at hand. */
static void
set_up_seekable(struct archive *library)
{
	support_tar(library);
	archive_read_support_format_zip_seekable(library);
}

bool
archive_is_next(Stream *stream, bool *found, LoadError *err)
{
	struct archive *sample =
		unpacker_sample(stream, set_up_streamed, found, err);
	View view = stream_view(stream);

	/* To the library, a row that starts with PK001 would do for a zip file. */
	*found = sample != NULL && *found && memchr(view.data, 0, view.len) != NULL;
	archive_read_free(sample);
	return sample != NULL;
}

/* Is the member, or a folder that it is in, hidden or a marker? */
static bool
is_passed_over(const char *path)
{
	char *copy = memory_strdup(path);
	char *rest = copy;
	bool found = false;

	for (const char *part; !found && (part = strsep(&rest, "/")) != NULL;)
		found = folder_is_marker(part) ||
				(part[0] == '.' && part[strspn(part, ".")] != '\0');
	free(copy);
	return found;
}

/* Refuse a member that does not hold data of its own. */
static bool
check_member(struct archive_entry *entry, const ArchiveMember *member,
			 LoadError *err)
{
	if (strcmp(member->name, "[Content_Types].xml") == 0 ||
		strcmp(member->name, "mimetype") == 0 ||
		strncmp(member->name, "docProps/", strlen("docProps/")) == 0 ||
		strcmp(member->name, "xl/workbook.xml") == 0)
	{
		error_set(err, "cannot read a spreadsheet or an office document");
		error_hint(err, "Save it as CSV.");
		return false;
	}
	if (archive_entry_filetype(entry) != AE_IFREG ||
		archive_entry_hardlink(entry) != NULL)
		return error_set(err, "member \"%s\" is a link or a special file",
						 member->name);
	if (member->number <= ARCHIVE_MAX_MEMBERS)
		return true;
	error_set(err, "the archive has more than %d files", ARCHIVE_MAX_MEMBERS);
	error_sqlstate(err, SQLSTATE_LIMIT_EXCEEDED);
	return false;
}

/* Read one of zip's little-endian numbers. */
static uint64_t
read_number(const char *bytes, int len)
{
	uint64_t number = 0;

	while (len-- > 0)
		number = number << 8 | (uint8_t) bytes[len];
	return number;
}

/*
 * Does a zip file end in a record that counts the entries that we have met, and
 * that lies where it says?  It does not if another zip file comes before it.
 * "tail" is the last of the file's "size" bytes.
 */
static bool
ends_as_zip(const Archive *archive, View tail, uint64_t size)
{
	int nmet = archive_file_count(archive->unpacker.library);

	for (size_t end = tail.len; end >= ZIP_END_BYTES; end--)
	{
		size_t start = end - ZIP_END_BYTES;
		const char *record = tail.data + start;
		uint64_t count = read_number(record + ZIP_END_COUNT_OFFSET, 2);
		uint64_t place = read_number(record + ZIP_END_START_OFFSET, 4) +
						 read_number(record + ZIP_END_SIZE_OFFSET, 4);

		if (memcmp(record, ZIP_END, strlen(ZIP_END)) != 0)
			continue;
		if (start >= ZIP64_LOCATOR_BYTES &&
			memcmp(record - ZIP64_LOCATOR_BYTES, ZIP64_LOCATOR,
				   strlen(ZIP64_LOCATOR)) == 0)
			place = read_number(record - ZIP64_LOCATOR_BYTES +
									ZIP64_LOCATOR_START_OFFSET,
								8) +
					ZIP64_END_BYTES + ZIP64_LOCATOR_BYTES;
		return place == size - tail.len + start &&
			   (count == UINT16_MAX || count == (nmet & UINT16_MAX));
	}
	return false;
}

/* The same for a plain file, whose end the library may have jumped over. */
static bool
file_ends_as_zip(const Archive *archive)
{
	char tail[ZIP64_LOCATOR_BYTES + ZIP_END_BYTES + ZIP_MAX_COMMENT_BYTES];
	uint64_t size = (uint64_t) archive->file->status.st_size;
	size_t len = size < sizeof(tail) ? size : sizeof(tail);

	return pread(archive->file->fd, tail, len, (off_t) (size - len)) ==
			   (ssize_t) len &&
		   ends_as_zip(archive, (View){tail, len}, size);
}

/*
 * Check that the members have ended where the archive says that they do.  The
 * library does not miss tar's closing zeros; and in a stream of zip, it passes
 * over a member whose header is damaged.
 */
static bool
check_end(Archive *archive, LoadError *err)
{
	Unpacker *unpacker = &archive->unpacker;
	struct archive *library = unpacker->library;
	bool is_zip = archive_format(library) == ARCHIVE_FORMAT_ZIP;
	bool is_whole;

	if (is_zip && archive_can_jump(archive))
		is_whole = file_ends_as_zip(archive);
	else if (!unpacker_drain(unpacker, err))
		return false;
	else if (is_zip)
		is_whole = ends_as_zip(
			archive, (View){unpacker->recent.data, unpacker->recent.len},
			unpacker->packed->ntaken);
	else
		is_whole = archive_filter_bytes(library, 0) -
					   archive_read_header_position(library) >=
				   TAR_BLOCK_BYTES;
	if (is_whole)
		return true;
	error_set(err, "the archive is cut short or corrupt");
	if (is_zip)
		error_hint(err,
				   "If several zip files were joined, give each by itself.");
	return false;
}

/* Read the next header, of a member or not.  Returns the library's status. */
static int
read_header(Archive *archive, struct archive_entry **entry)
{
	locale_t previous = uselocale(archive->unicode);
	int status = archive_read_next_header(archive->unpacker.library, entry);

	archive->member.name =
		status == ARCHIVE_OK ? archive_entry_pathname(*entry) : NULL;
	uselocale(previous);
	return status;
}

bool
archive_advance(Archive *archive, LoadError *err)
{
	ArchiveMember *member = &archive->member;
	struct archive_entry *entry;

	do
	{
		if (read_header(archive, &entry) == ARCHIVE_EOF)
			return check_end(archive, err);
		if (member->name == NULL)
			return unpacker_report(&archive->unpacker, err);
	} while (archive_entry_filetype(entry) == AE_IFDIR ||
			 is_passed_over(member->name));

	while (strncmp(member->name, "./", 2) == 0)
		member->name += 2;
	member->number++;
	member->size = archive_entry_size(entry);
	member->offset =
		(uint64_t) archive_read_header_position(archive->unpacker.library);
	return check_member(entry, member, err);
}

Archive *
archive_open(InputFile *file, Stream *stream, LoadError *err)
{
	Archive *archive = memory_alloc(1, sizeof(Archive));
	bool seekable = stream == &file->stream && file->seekable;

	archive->file = file;
	archive->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t) 0);
	if (unpacker_open(&archive->unpacker, stream, seekable ? file : NULL,
					  seekable ? set_up_seekable : set_up_streamed, err) &&
		archive_advance(archive, err) &&
		(archive->member.name != NULL ||
		 error_set(err, "the archive has no files to load")))
		return archive;
	archive_close(archive);
	return NULL;
}

void
archive_close(Archive *archive)
{
	if (archive == NULL)
		return;
	unpacker_close(&archive->unpacker);
	stream_close(archive->unpacker.packed);
	if (archive->unicode)
		freelocale(archive->unicode);
	free(archive);
}

const ArchiveMember *
archive_member(const Archive *archive)
{
	return &archive->member;
}

InputFile *
archive_file(const Archive *archive)
{
	return archive->file;
}

bool
archive_can_jump(const Archive *archive)
{
	return archive->unpacker.seekable != NULL;
}

/* The read function of a member. */
static ssize_t
read_member(Stream *stream, char *out, size_t len, LoadError *err)
{
	MemberFile *self = (MemberFile *) stream;
	ssize_t got = unpacker_read(&self->archive->unpacker, out, len, err);

	self->file.nread += got > 0 ? (uint64_t) got : 0;
	return got;
}

static void
close_member(Stream *stream)
{
	const MemberFile *self = (MemberFile *) stream;

	if (self->release != NULL)
		self->release(self->arg, self->archive);
}

InputFile *
archive_open_member(Archive *archive, void (*release)(void *, Archive *),
					void *arg)
{
	MemberFile *self = memory_alloc(1, sizeof(MemberFile));

	*self =
		(MemberFile){{.stream = {.read = read_member, .close = close_member},
					  .fd = -1,
					  .container = archive->file,
					  .is_member = true},
					 archive,
					 release,
					 arg};
	return &self->file;
}
