// SPDX-License-Identifier: GPL-2.0
/*
 * hfi-probe: single verbs and single datagrams as line commands, for the Python
 * in the folder above.
 *
 * A line is "NAME HEX NUMBER...", and its answer "ERRNO HEX NUMBER...". HEX is
 * an x and then any number of bytes.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

static const char digits[] = "0123456789abcdef";

/* The bytes take the place of their digits. */
static void parse_values(char *line, struct values *in)
{
	char *hex = strsep(&line, " ") + 1;

	in->bytes = (uint8_t *)hex;
	for (; hex[0] && hex[1]; hex += 2)
		in->bytes[in->len++] = (hex[0] % 16 + hex[0] / 64 * 9) << 4 |
				       (hex[1] % 16 + hex[1] / 64 * 9);
	while (line && in->count < MAX_NUMBERS)
		put(in, strtoull(strsep(&line, " "), NULL, 10));
}

static void print_values(int error, const struct values *out)
{
	printf("%d x", -error);
	for (const uint8_t *byte = out->bytes; byte < out->bytes + out->len; byte++) {
		putchar_unlocked(digits[*byte / 16]);
		putchar_unlocked(digits[*byte % 16]);
	}
	for (unsigned int i = 0; i < out->count; i++)
		printf(" %llu", (unsigned long long)out->number[i]);
	putchar('\n');
	fflush(stdout);
}

static const struct command *find(const char *name)
{
	static const struct command *const tables[] = {
		verbs_commands, udp_commands, abi_commands, cm_commands, NULL
	};

	for (const struct command *const *table = tables; *table; table++)
		for (const struct command *command = *table; command->name; command++)
			if (!strcmp(command->name, name))
				return command;
	return NULL;
}

int main(void)
{
	char *line = NULL;
	size_t size;

	while (getline(&line, &size, stdin) > 0) {
		char *rest = line, *name = strsep(&rest, " ");
		const struct command *command = find(name);
		struct values in = {}, out = {};

		if (!command || !rest)
			return EXIT_FAILURE;
		parse_values(rest, &in);
		print_values(command->run(&in, &out), &out);
	}
	return EXIT_SUCCESS;
}
