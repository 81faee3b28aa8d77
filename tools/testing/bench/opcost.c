// SPDX-License-Identifier: GPL-2.0
/*
 * Repeats one operation, and prints for each batch the nanoseconds that one
 * took on average. The first batch warms caches and pools, and is not printed.
 */
#include <err.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static alignas(4096) char buffer[1 << 20];
static ssize_t size;

static void getattr_once(int fd)
{
	struct statx attributes;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC,
		  STATX_BASIC_STATS, &attributes))
		err(1, "statx");
}

static void read_once(int fd)
{
	if (pread(fd, buffer, size, 0) != size)
		err(1, "pread");
}

static void write_once(int fd)
{
	if (pwrite(fd, buffer, size, 0) != size)
		err(1, "pwrite");
}

static const struct operation {
	const char *name;
	void (*once)(int fd);
	int flags;
} operations[] = {
	/* An open file could get a delegation, and then needs no GETATTR. */
	{ "GETATTR", getattr_once, O_PATH },
	{ "READ", read_once, O_RDONLY | O_DIRECT },
	{ "WRITE", write_once, O_WRONLY | O_DIRECT },
	{}
};

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long batch(const struct operation *operation, int fd, int count)
{
	long long start = now();
	int i;

	for (i = 0; i < count; i++)
		operation->once(fd);
	return (now() - start) / count;
}

int main(int argc, char **argv)
{
	const struct operation *operation = operations;
	int fd, count, batches;

	if (argc != 6)
		errx(2, "usage: opcost FILE OPERATION SIZE COUNT BATCHES");
	while (operation->name && strcmp(operation->name, argv[2]))
		operation++;
	size = atoi(argv[3]);
	count = atoi(argv[4]);
	batches = atoi(argv[5]);
	if (!operation->name || (size_t)size > sizeof(buffer) || count < 1)
		errx(2, "bad operation, size or count");

	fd = open(argv[1], operation->flags);
	if (fd < 0)
		err(1, "%s", argv[1]);
	memset(buffer, 1, sizeof(buffer));
	batch(operation, fd, count);
	while (batches-- > 0)
		printf("%lld\n", batch(operation, fd, count));
	return 0;
}
