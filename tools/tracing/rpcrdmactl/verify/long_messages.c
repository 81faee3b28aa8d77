// SPDX-License-Identifier: GPL-2.0
/*
 * The steps whose messages are too long to go inline, and have no data item that could move
 * by itself. Such a reply needs a Reply chunk, and such a call a Position-Zero Read chunk.
 */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "folder.h"
#include "steps.h"

/* Most file systems allow 255, and eCryptfs 143. */
#define NAME_LENGTH	140

#define ATTRIBUTE	"user.rpcrdma-verify"

/* Enough for a file system that keeps times in whole seconds. */
#define CHANGE_TRIES	40
#define CHANGE_PAUSE	(50 * MSEC)

/* Return: a string for g_free(). It has no capitals, as an export may ignore case. */
static char *random_text(size_t length)
{
	char *text = g_malloc0(length + 1);

	for (size_t i = 0; i < length; i++)
		text[i] = g_random_int_range('a', 'z' + 1);
	return text;
}

/* Return: a length that is too long to go inline on any connection, in that direction. */
static uint32_t beyond_inline(const struct target *target, bool of_calls)
{
	uint32_t limit = 0;

	for (unsigned int i = 0; i < target->links->len; i++) {
		const struct link *link = target_link(target, i);

		limit = MAX(limit, of_calls ? link->inline_send : link->inline_recv);
	}
	return limit + 1;
}

static bool create_names(struct worker *worker, GHashTable *names, unsigned int count)
{
	while (count--) {
		char *name = random_text(NAME_LENGTH);
		int fd = folder_create_file(worker, name);

		g_hash_table_add(names, name);
		if (fd < 0)
			return false;
		close(fd);
		if (!worker_advance(worker))
			return false;
	}
	return true;
}

/* Takes each name out of @names. One with a dot may be a file that is being removed. */
static bool check_names(struct worker *worker, DIR *listing, GHashTable *names)
{
	struct dirent *entry;

	for (errno = 0; (entry = readdir(listing)); errno = 0) {
		if (*entry->d_name == '.')
			continue;
		if (!g_hash_table_remove(names, entry->d_name))
			return worker_end(worker, FAILED, "wrong data: a listing has a wrong name");
		worker->result.read += NAME_LENGTH;
		worker_advance(worker);
	}
	if (errno)
		return worker_error(worker, "list the folder");
	return !g_hash_table_size(names) ||
	       worker_end(worker, FAILED, "wrong data: a listing lacks %s",
			  text_count(g_hash_table_size(names), "name").s);
}

/* The folder has never been listed, so the client has no listing in its cache. */
void step_long_reply(struct worker *worker)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	unsigned int count = 2 * beyond_inline(worker->target, false) / NAME_LENGTH;
	DIR *listing;

	if (!create_names(worker, names, count))
		return;
	listing = fdopendir(openat(folder_fd(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	if (!listing) {
		worker_error(worker, "open the folder");
		return;
	}
	if (check_names(worker, listing, names))
		worker_end(worker, PASSED, "a listing of %s", text_count(count, "name").s);
	closedir(listing);
}

static bool set_attribute(struct worker *worker, const char *value, size_t length)
{
	if (strcmp(worker->target->version, "4.2"))
		return worker_end(worker, NOT_REACHED, "extended attributes need NFSv4.2");
	if (!fsetxattr(folder_fd(), ATTRIBUTE, value, length, 0))
		return worker_advance(worker);
	if (errno == EIO || errno == ETIMEDOUT || errno == EREMOTEIO)
		return worker_error(worker, "set an extended attribute");
	return worker_end(worker, NOT_REACHED, "no extended attribute of %zu bytes: %s", length,
			  g_strerror(errno));
}

/*
 * The client caches the attribute until it sees the folder change. Some servers show a
 * change only by the ctime, which stands still within a tick of their clock.
 */
static bool change_folder(struct worker *worker)
{
	struct stat before, after;

	if (fstat(folder_fd(), &before))
		return worker_error(worker, "examine the folder");
	for (unsigned int i = 0; i < CHANGE_TRIES && worker_advance(worker); i++) {
		if (fchmod(folder_fd(), 01700))
			return worker_end(worker, NOT_REACHED,
					  "cannot change the folder's mode: %s", g_strerror(errno));
		if (fstat(folder_fd(), &after))
			return worker_error(worker, "examine the folder");
		if (after.st_ctim.tv_sec != before.st_ctim.tv_sec ||
		    after.st_ctim.tv_nsec != before.st_ctim.tv_nsec)
			break;
		g_usleep(CHANGE_PAUSE / USEC);
	}
	return worker_advance(worker);
}

static bool check_attribute(struct worker *worker, const char *value, size_t length)
{
	g_autofree char *copy = g_malloc0(length);
	ssize_t count = fgetxattr(folder_fd(), ATTRIBUTE, copy, length);

	if (count < 0)
		return worker_error(worker, "get an extended attribute");
	worker->result.written += length;
	worker->result.read += length;
	return ((size_t)count == length && !memcmp(copy, value, length)) ||
	       worker_end(worker, FAILED, "wrong data in an extended attribute of %zu bytes",
			  length);
}

void step_long_call(struct worker *worker)
{
	size_t length = MIN(beyond_inline(worker->target, true), XATTR_SIZE_MAX);
	g_autofree char *value = random_text(length);

	if (set_attribute(worker, value, length) && change_folder(worker) &&
	    check_attribute(worker, value, length))
		worker_end(worker, PASSED, "an extended attribute of %zu bytes", length);
}
