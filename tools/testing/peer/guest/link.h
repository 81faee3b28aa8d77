/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One reliable connection at a time, and the memory behind it.
 *
 * Functions that can fail return 0 or a negative errno. These three are
 * outcomes that tests look for:
 *
 *   -ETIMEDOUT  nothing happened in time
 *   -ENOTCONN   the connection has ended, or was refused
 *   -EACCES     the other end refused access to its memory
 */
#ifndef PEER_LINK_H
#define PEER_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LINK_ARENA_SIZE		(9 << 20)
#define LINK_STAGING_SIZE	(5 << 20)

struct bytes {
	uint8_t *data;
	size_t len;
};

/* The private data from link_connect() or link_await_request(). */
struct bytes link_private_data(void);

int link_connect(const char *host, const char *port, uint8_t rnr_retries, struct bytes private);
int link_listen(const char *host, const char *port);
int link_await_request(int timeout_ms);
int link_accept(struct bytes private);
int link_reject(struct bytes private);
void link_close(void);

/* Memory that link_expose() can open to the other end; NULL if out of range. */
uint8_t *link_arena(uint64_t offset, uint64_t len);
int link_expose(struct bytes range, bool writable, uint32_t *rkey);

/* Where the bytes of a Send, an RDMA Read or an RDMA Write have to be. */
uint8_t *link_staging(void);
int link_send(size_t len, const uint32_t *invalidate);
int link_read(uint32_t rkey, uint64_t address, size_t len);
int link_write(uint32_t rkey, uint64_t address, size_t len);

struct link_message {
	struct bytes bytes;	/* in the staging area */
	bool invalidated;
	uint32_t rkey;
};

int link_receive(int timeout_ms, struct link_message *message);

#endif /* PEER_LINK_H */
