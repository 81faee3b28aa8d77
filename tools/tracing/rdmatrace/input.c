// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the records of every CPU, buffer and file, in the order of the common
 * clock, and gives them to the front ends.
 */

#include <stdio.h>
#include <sys/mman.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "front_end.h"
#include "guard.h"
#include "output.h"

#define EVENT_IDS	65536
#define MAX_TIME	(INT64_MAX / 4)
#define CHORE_INTERVAL	65536	/* records */

struct file {
	struct host *host;
	char *crash_message;
	struct tracecmd_input *top;
	GHashTable *instances;
	struct tep_handle *tep;
	struct event_type **types;	/* by ID */
};

struct stream {
	struct file *file;
	const struct extent *extent;
	struct tracecmd_input *buffer;
	struct tep_record *record;
	int64_t time;			/* of that record, on the common clock */
	uint64_t first_offset, reached;
};

struct input {
	struct file *files;
	struct stream *streams;
	struct stream **heap;
	unsigned int stream_count, heap_size;
	int64_t began;
	bool shows_progress;
};

G_GNUC_NORETURN static void refuse(const struct file *file, const char *why)
{
	die(STATUS_BAD_FILE, "%s: %s", file->host->path, why);
}

static void bind_types(struct file *file)
{
	file->types = g_new0(struct event_type *, EVENT_IDS);
	front_end_choose(file->host, file->tep);
	for (int i = 0; i < tep_get_events_count(file->tep); i++) {
		struct tep_event *format = tep_get_event(file->tep, i);

		if (format->id >= 0 && format->id < EVENT_IDS && !file->types[format->id])
			file->types[format->id] = front_end_bind(file->host, format);
	}
}

static void open_file(struct file *file, struct host *host)
{
	file->host = host;
	file->crash_message = guard_message(host->path);
	guard_current = file->crash_message;

	file->top = tracecmd_open_head(host->path, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!file->top)
		refuse(file, "damaged, or compressed in a way that this libtracecmd does not know");
	if (tracecmd_init_data(file->top) < 0 && host->header.extents->len)
		refuse(file, "damaged: libtracecmd cannot find its events");
	file->tep = tracecmd_get_tep(file->top);
	file->instances = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)tracecmd_close);
	bind_types(file);
}

static void close_file(struct file *file)
{
	guard_current = file->crash_message;
	g_hash_table_destroy(file->instances);
	tracecmd_close(file->top);
	guard_current = NULL;
	for (int id = 0; id < EVENT_IDS; id++)
		g_free(file->types[id]);
	g_free(file->types);
	g_free(file->crash_message);
}

static struct tracecmd_input *open_buffer(struct file *file, const char *name)
{
	struct tracecmd_input *buffer = *name ? g_hash_table_lookup(file->instances, name) :
						file->top;

	for (int i = 0; !buffer && i < tracecmd_buffer_instances(file->top); i++) {
		if (g_strcmp0(tracecmd_buffer_instance_name(file->top, i), name))
			continue;
		buffer = tracecmd_buffer_instance_handle(file->top, i);
		if (buffer)
			g_hash_table_insert(file->instances, (void *)name, buffer);
	}
	if (!buffer)
		refuse(file, text_of("damaged: the instance \"%s\" cannot be read", name).s);
	return buffer;
}

static int64_t time_of(const struct tep_record *record)
{
	return CLAMP(record->ts, 1, MAX_TIME);
}

/* libtracecmd ends a stream in silence at the first page that it cannot read. */
static void check_whole(const struct stream *stream)
{
	const struct extent *extent = stream->extent;

	if (stream->reached + 2ULL * extent->page_size < extent->bytes)
		refuse(stream->file,
		       text_of("damaged: the events of CPU %u break off after %s of %s",
			       extent->cpu, text_bytes(stream->reached).s,
			       text_bytes(extent->bytes).s).s);
}

static bool advance(struct stream *stream)
{
	bool first = !stream->record;

	tracecmd_free_record(stream->record);
	stream->record = tracecmd_read_data(stream->buffer, stream->extent->cpu);
	if (!stream->record) {
		check_whole(stream);
		return false;
	}
	if (first)
		stream->first_offset = stream->record->offset;
	stream->reached = stream->record->offset - stream->first_offset;
	stream->time = common_time(stream->file->host, time_of(stream->record));
	return true;
}

static void sift_down(struct input *input, unsigned int index)
{
	struct stream **heap = input->heap, *stream = heap[index];

	for (unsigned int child; (child = 2 * index + 1) < input->heap_size; index = child) {
		if (child + 1 < input->heap_size && heap[child + 1]->time < heap[child]->time)
			child++;
		if (stream->time <= heap[child]->time)
			break;
		heap[index] = heap[child];
	}
	heap[index] = stream;
}

static void open_streams(struct input *input, struct file *file)
{
	const GArray *extents = file->host->header.extents;

	for (unsigned int i = 0; i < extents->len; i++) {
		struct stream *stream = &input->streams[input->stream_count++];

		stream->file = file;
		stream->extent = &g_array_index(extents, struct extent, i);
		stream->buffer = open_buffer(file, stream->extent->buffer);
		if (advance(stream))
			input->heap[input->heap_size++] = stream;
	}
}

static void note_loss(struct host *host, long long count)
{
	if (count > 0)
		host->lost += count;
	else
		host->uncounted_losses++;
	host->last_loss = host->last;
}

static void deliver(const struct stream *stream)
{
	const struct tep_record *record = stream->record;
	struct host *host = stream->file->host;
	struct event event = { host, NULL, time_of(record), record->data, MAX(record->size, 0) };
	struct event_type *type;

	host->first = host->first ?: event.time;
	host->last = MAX(host->last, event.time);
	host->events++;
	if (record->missed_events)
		note_loss(host, record->missed_events);
	if (event.size < sizeof(uint16_t))
		return;

	type = stream->file->types[tep_read_number(stream->file->tep, event.data, 2)];
	if (!type)
		return;
	type->buffer = type->buffer ?: stream->buffer;
	if (type->buffer != stream->buffer) {
		host->repeated = type->name;
		return;
	}
	event.type = type;
	front_end_take(&event);
}

/*
 * libtracecmd maps an uncompressed file in pieces of up to half its size. What
 * has been read need not stay in memory, and would be paged in again if needed.
 */
static void release_mapped_pages(const struct input *input)
{
	g_autofree char *maps = NULL;

	if (!g_file_get_contents("/proc/self/maps", &maps, NULL, NULL))
		return;
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		void *start, *end;
		uintmax_t inode;

		if (sscanf(line, "%p-%p r--p %*x %*x:%*x %ju", &start, &end, &inode) != 3)
			continue;
		for (unsigned int i = 0; i < input->heap_size; i++) {
			void *data = input->heap[i]->record->data;

			if (inode && data >= start && data < end) {
				madvise(start, end - start, MADV_DONTNEED);
				break;
			}
		}
	}
}

static void show_progress(struct input *input)
{
	double done = 0, all = 0;

	if (g_get_monotonic_time() - input->began < G_USEC_PER_SEC / 2 || !isatty(STDERR_FILENO))
		return;
	for (unsigned int i = 0; i < input->stream_count; i++) {
		done += input->streams[i].reached;
		all += input->streams[i].extent->bytes;
	}
	fprintf(stderr, "reading: %3.0f%%\r", 100 * done / all);
	input->shows_progress = true;
}

static void read_streams(struct input *input)
{
	for (unsigned int i = input->heap_size; i--;)
		sift_down(input, i);

	for (uint64_t count = 1; input->heap_size; count++) {
		struct stream *stream = input->heap[0];

		guard_current = stream->file->crash_message;
		deliver(stream);
		if (!advance(stream))
			input->heap[0] = input->heap[--input->heap_size];
		sift_down(input, 0);
		if (count % CHORE_INTERVAL == 0) {
			release_mapped_pages(input);
			show_progress(input);
		}
	}
	if (input->shows_progress)
		fputs("\033[K", stderr);
}

void input_read(struct host *hosts, unsigned int count)
{
	struct input input = { g_new0(struct file, count), .began = g_get_monotonic_time() };
	unsigned int extents = 0;

	tep_set_loglevel(TEP_LOG_NONE);
	tracecmd_set_loglevel(TEP_LOG_NONE);
	for (unsigned int i = 0; i < count; i++)
		extents += hosts[i].header.extents->len;
	input.streams = g_new0(struct stream, extents);
	input.heap = g_new0(struct stream *, extents);

	for (unsigned int i = 0; i < count; i++) {
		open_file(&input.files[i], &hosts[i]);
		open_streams(&input, &input.files[i]);
	}
	read_streams(&input);

	for (unsigned int i = 0; i < count; i++) {
		/* The kernel lost events, and no page says where. */
		if (hosts[i].header.overruns && !hosts[i].last_loss)
			hosts[i].last_loss = hosts[i].last;
		close_file(&input.files[i]);
	}
	g_free(input.files);
	g_free(input.streams);
	g_free(input.heap);
}
