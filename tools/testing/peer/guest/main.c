// SPDX-License-Identifier: GPL-2.0
/*
 * rdma-peer: RDMA verbs as line commands. It knows nothing of RPC-over-RDMA;
 * the Python on the other end of its standard input and output does.
 *
 * A command is a name and its arguments, as in the table at the end. Numbers
 * are decimal. Bytes are hexadecimal, or "-" for none. Each command gets one
 * line in answer: "ok" and its results, or "error", an errno and its text.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "link.h"
#include "relay.h"

#define MAX_ARGS 3
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* One command line, and what is to be printed in answer. */
struct job {
	char *args[MAX_ARGS];
	struct bytes in;	/* in the staging area */
	unsigned long long numbers[2];
	unsigned int number_count;
	struct bytes out;
};

static uint64_t number(const struct job *job, int index)
{
	return strtoull(job->args[index], NULL, 10);
}

static void add_number(struct job *job, uint64_t value)
{
	job->numbers[job->number_count++] = value;
}

static int do_connect(struct job *job)
{
	int err = link_connect(job->args[0], job->args[1], number(job, 2), job->in);

	job->out = link_private_data();
	return err;
}

static int do_listen(struct job *job)
{
	return link_listen(job->args[0], job->args[1]);
}

static int do_await_request(struct job *job)
{
	int err = link_await_request(number(job, 0));

	job->out = link_private_data();
	return err;
}

static int do_accept(struct job *job)
{
	return link_accept(job->in);
}

static int do_reject(struct job *job)
{
	return link_reject(job->in);
}

static int do_disconnect(struct job *job)
{
	(void)job;
	link_close();
	return 0;
}

static int arena_range(const struct job *job, struct bytes *range)
{
	range->len = number(job, 1);
	range->data = link_arena(number(job, 0), range->len);
	return range->data ? 0 : -ERANGE;
}

static int do_fill(struct job *job)
{
	struct bytes range;
	int err = arena_range(job, &range);

	if (!err)
		memset(range.data, number(job, 2), range.len);
	return err;
}

static int do_store(struct job *job)
{
	uint8_t *target = link_arena(number(job, 0), job->in.len);

	if (!target)
		return -ERANGE;
	memcpy(target, job->in.data, job->in.len);
	return 0;
}

static int do_load(struct job *job)
{
	return arena_range(job, &job->out);
}

static int do_expose(struct job *job)
{
	struct bytes range;
	uint32_t rkey = 0;
	int err;

	err = arena_range(job, &range) ?: link_expose(range, number(job, 2), &rkey);
	add_number(job, rkey);
	add_number(job, (uintptr_t)range.data);
	return err;
}

static int do_send(struct job *job)
{
	return link_send(job->in.len, NULL);
}

static int do_send_invalidate(struct job *job)
{
	uint32_t rkey = number(job, 0);

	return link_send(job->in.len, &rkey);
}

static int do_receive(struct job *job)
{
	struct link_message message = {};
	int err = link_receive(number(job, 0), &message);

	if (message.invalidated)
		add_number(job, message.rkey);
	job->out = message.bytes;
	return err;
}

static int do_read(struct job *job)
{
	job->out = (struct bytes){ link_staging(), number(job, 2) };
	return link_read(number(job, 0), number(job, 1), job->out.len);
}

static int do_write(struct job *job)
{
	return link_write(number(job, 0), number(job, 1), job->in.len);
}

static int do_relay(struct job *job)
{
	job->out = job->in;
	return relay_call(job->args[0], &job->out, LINK_STAGING_SIZE);
}

/* Takes what a pipe holds. Starting a process for that is slow under emulation. */
static int do_drain(struct job *job)
{
	int fd = open(job->args[0], O_RDONLY | O_NONBLOCK);
	struct bytes *out = &job->out;
	ssize_t len;

	if (fd < 0)
		return -errno;
	out->data = link_staging();
	while ((len = read(fd, out->data + out->len, LINK_STAGING_SIZE - out->len)) > 0)
		out->len += len;
	close(fd);
	return 0;
}

/* Every command and every result ends with bytes, whether it needs them or not. */
static const struct command {
	const char *name;
	int arg_count;
	int (*run)(struct job *job);
} commands[] = {
	{ "connect", 3, do_connect },		/* host port rnr-retries private -> private */
	{ "listen", 2, do_listen },		/* host port */
	{ "await-request", 1, do_await_request },	/* ms -> private */
	{ "accept", 0, do_accept },		/* private */
	{ "reject", 0, do_reject },		/* private */
	{ "disconnect", 0, do_disconnect },
	{ "fill", 3, do_fill },			/* offset length value */
	{ "store", 1, do_store },		/* offset bytes */
	{ "load", 2, do_load },			/* offset length -> bytes */
	{ "expose", 3, do_expose },		/* offset length writable -> rkey address */
	{ "send", 0, do_send },			/* bytes */
	{ "send-invalidate", 1, do_send_invalidate },	/* rkey bytes */
	{ "receive", 1, do_receive },		/* ms -> [invalidated rkey] bytes */
	{ "read", 3, do_read },			/* rkey address length -> bytes */
	{ "write", 2, do_write },		/* rkey address bytes */
	{ "relay", 1, do_relay },		/* host call -> reply */
	{ "drain", 1, do_drain },		/* path -> bytes */
};

static uint8_t nibble(char digit)
{
	return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static int stage_bytes(const char *hex, struct bytes *bytes)
{
	*bytes = (struct bytes){ link_staging(), strlen(hex) / 2 };
	if (bytes->len > LINK_STAGING_SIZE)
		return -EMSGSIZE;
	for (size_t i = 0; i < bytes->len; i++)
		bytes->data[i] = nibble(hex[2 * i]) << 4 | nibble(hex[2 * i + 1]);
	return 0;
}

static void print_result(const struct job *job)
{
	static const char digits[] = "0123456789abcdef";

	fputs("ok ", stdout);
	for (unsigned int i = 0; i < job->number_count; i++)
		printf("%llu ", job->numbers[i]);
	for (size_t i = 0; i < job->out.len; i++) {
		putchar_unlocked(digits[job->out.data[i] >> 4]);
		putchar_unlocked(digits[job->out.data[i] & 15]);
	}
	puts(job->out.len ? "" : "-");
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i].name, name))
			return &commands[i];
	return NULL;
}

static int run_line(char *line, struct job *job)
{
	const struct command *command = find_command(strsep(&line, " "));

	if (!command)
		return -EOPNOTSUPP;
	for (int i = 0; i < command->arg_count; i++)
		job->args[i] = strsep(&line, " ");
	if (!line)
		return -EINVAL;
	line[strcspn(line, "\n")] = '\0';
	return stage_bytes(line, &job->in) ?: command->run(job);
}

int main(void)
{
	static char input[1 << 16], output[1 << 16];
	char *line = NULL;
	size_t room = 0;

	setvbuf(stdin, input, _IOFBF, sizeof(input));
	setvbuf(stdout, output, _IOFBF, sizeof(output));
	while (getline(&line, &room, stdin) > 0) {
		struct job job = {};
		int err = run_line(line, &job);

		if (err)
			printf("error %d %s\n", -err, strerror(-err));
		else
			print_result(&job);
		fflush(stdout);
	}
	link_close();
	free(line);
	return 0;
}
