// SPDX-License-Identifier: GPL-2.0
/*
 * rdmatrace on any trace.dat: its header, pages and records, and then the front
 * ends, the model and a report. A file must either be refused, or give a report
 * that is safe to print.
 *
 * libtracecmd parses only the event formats for rdmatrace, and crashes on damaged
 * ones (see file/guard.h). So here it never sees the input: the formats come from
 * the valid files that trace_corpus.py wrote into the folder CORPUS.
 */

#include <assert.h>
#include <getopt.h>
#include <json.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "file/records.h"
#include "fuzz.h"
#include "output.h"

#define KINDS		4
#define SERVER_FILE	CORPUS "/server.dat"

/* An input is a trace.dat, followed by this. */
struct trailer {
	uint8_t kind : 4;	/* which formats it has */
	uint8_t filter : 4;
	uint8_t command : 6;
	uint8_t json : 1;
	uint8_t join : 1;	/* with SERVER_FILE */
};

static struct tracecmd_input *formats[KINDS], *input_formats, *server_formats;
static struct text input_path;
static int input_fd;

static jmp_buf on_exit_jump;
static bool catches_exit;
static int exit_status;

/* The linker sends rdmatrace's calls of each function NAME to __wrap_NAME. */
struct tracecmd_input *__wrap_tracecmd_open_head(const char *path, int flags)
{
	return strcmp(path, SERVER_FILE) ? input_formats : server_formats;
}

void __wrap_tracecmd_close(struct tracecmd_input *handle)
{
}

/* The guard's signal handlers would hide a crash from the sanitizers. */
void __wrap_guard_init(void)
{
}

/* GLib leaks its own table on purpose at every 2,048 strings, which a long run reaches. */
const char *__wrap_g_intern_string(const char *string)
{
	static GStringChunk *strings;

	strings = strings ?: g_string_chunk_new(4096);
	return string ? g_string_chunk_insert_const(strings, string) : NULL;
}

const char *__wrap_g_intern_static_string(const char *string)
{
	return __wrap_g_intern_string(string);
}

void __wrap_exit(int status)
{
	if (!catches_exit)
		__real_exit(status);
	exit_status = status;
	longjmp(on_exit_jump, 1);
}

void __wrap__exit(int status)
{
	__wrap_exit(status);
}

static struct tracecmd_input *open_formats(const char *path)
{
	struct tracecmd_input *handle;

	handle = __real_tracecmd_open_head(path, TRACECMD_FL_LOAD_NO_PLUGINS);
	assert(handle);
	return handle;
}

static void set_up(void)
{
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	for (int i = 0; i < KINDS; i++) {
		g_autofree char *path = g_strdup_printf("%s/formats-%d.dat", CORPUS, i);

		formats[i] = open_formats(path);
	}
	server_formats = open_formats(SERVER_FILE);
	input_fd = memfd_create("trace.dat", 0);
	input_path = text_of("/proc/self/fd/%d", input_fd);
}

static void read_extent(struct records *records)
{
	while (records_next(records)) {
		assert(records->time > 0);
		assert(records->data >= records->chunk &&
		       records->data + records->size <= records->chunk + records->chunk_size);
	}
}

/*
 * rdmatrace exits at a damaged file without freeing anything. So the file is first
 * read here, where all can be freed, and only one that is accepted gets a report.
 */
static bool file_is_accepted(void)
{
	static struct records records;
	static struct header header;

	exit_status = STATUS_OK;
	if (!setjmp(on_exit_jump)) {
		header_read(&header, (struct source) { input_path.s, input_path.s });
		for (unsigned int i = 0; i < header.extents->len; i++) {
			records_open(&records, &header,
				     &g_array_index(header.extents, struct extent, i),
				     tracecmd_get_tep(input_formats));
			read_extent(&records);
			records_close(&records);
			records = (struct records) {};
		}
	}
	assert(exit_status == STATUS_OK || exit_status == STATUS_BAD_FILE);
	records_close(&records);
	records = (struct records) {};
	header_free(&header);
	return exit_status == STATUS_OK;
}

static void run_command(const struct trailer *trailer, const char *command)
{
	static const char *const filters[] = {
		"--color=never", "--peer=192.0.2.1", "--mount=1", "--since=+0.002",
		"--until=+0.002",
	};
	const char *argv[8] = { "rdmatrace", command };
	int argc = 2;

	if (!strcmp(command, "rpc"))
		argv[argc++] = "1";
	argv[argc++] = filters[trailer->filter % G_N_ELEMENTS(filters)];
	if (trailer->json)
		argv[argc++] = "--json";
	argv[argc++] = input_path.s;
	if (trailer->join)
		argv[argc++] = SERVER_FILE;

	optind = 0;
	if (!setjmp(on_exit_jump))
		rdmatrace_main(argc, (char **)argv);
	assert(exit_status == STATUS_OK || exit_status == STATUS_NOT_FOUND);
}

static void check_report(const struct trailer *trailer)
{
	static const char *const commands[] = {
		"why", "summary", "slow", "rpc", "timeline", "export",
	};
	const char *command = commands[trailer->command % G_N_ELEMENTS(commands)];
	FILE *real_stdout = stdout;
	char *report;
	size_t length;

	stdout = open_memstream(&report, &length);
	run_command(trailer, command);
	fclose(stdout);
	stdout = real_stdout;

	assert(g_utf8_validate(report, length, NULL));
	for (size_t i = 0; i < length; i++)
		assert(report[i] == '\n' || !g_ascii_iscntrl(report[i]));
	if (trailer->json || !strcmp(command, "export")) {
		json_object *parsed = json_tokener_parse(report);

		assert(parsed);
		json_object_put(parsed);
	}
	free(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
	const struct trailer *trailer;

	if (length < sizeof(*trailer))
		return 0;
	if (!server_formats)
		set_up();

	length -= sizeof(*trailer);
	trailer = (const void *)(data + length);
	input_formats = formats[trailer->kind % KINDS];
	assert(!ftruncate(input_fd, length) && pwrite(input_fd, data, length, 0) == length);

	catches_exit = true;
	if (file_is_accepted())
		check_report(trailer);
	catches_exit = false;
	return 0;
}
