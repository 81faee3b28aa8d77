// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "relay.h"

#define NFS_PORT	2049
#define LAST_FRAGMENT	0x80000000U

static int nfsd = -1;

static int connect_nfsd(const char *host)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(NFS_PORT) };
	int fd, err;

	if (inet_pton(AF_INET, host, &address.sin_addr) != 1)
		return -EINVAL;
	fd = socket(AF_INET, SOCK_STREAM, 0);
	if (fd < 0)
		return -errno;

	/* A "secure" export trusts only privileged ports. */
	if (bindresvport(fd, NULL) || connect(fd, (struct sockaddr *)&address, sizeof(address))) {
		err = -errno;
		close(fd);
		return err;
	}
	nfsd = fd;
	return 0;
}

static int send_record(struct bytes record)
{
	uint32_t mark = htonl(LAST_FRAGMENT | record.len);

	if (send(nfsd, &mark, sizeof(mark), MSG_MORE | MSG_NOSIGNAL) != sizeof(mark) ||
	    send(nfsd, record.data, record.len, MSG_NOSIGNAL) != (ssize_t)record.len)
		return -EPIPE;
	return 0;
}

/* nfsd sends each reply as a single fragment. */
static int receive_record(struct bytes *record, size_t room)
{
	uint32_t mark;

	if (recv(nfsd, &mark, sizeof(mark), MSG_WAITALL) != sizeof(mark))
		return -EPIPE;
	record->len = ntohl(mark) ^ LAST_FRAGMENT;
	if (record->len > room)
		return -EMSGSIZE;
	if (recv(nfsd, record->data, record->len, MSG_WAITALL) != (ssize_t)record->len)
		return -EPIPE;
	return 0;
}

int relay_call(const char *host, struct bytes *message, size_t room)
{
	int err = nfsd < 0 ? connect_nfsd(host) : 0;

	return err ?: send_record(*message) ?: receive_record(message, room);
}
