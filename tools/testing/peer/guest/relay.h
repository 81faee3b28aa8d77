/* SPDX-License-Identifier: GPL-2.0 */
/* RPC over TCP (RFC 5531, section 11) to the NFS server of this very guest. */
#ifndef PEER_RELAY_H
#define PEER_RELAY_H

#include "link.h"

/*
 * Sends the call in @message and replaces it with the reply, which may be up
 * to @room bytes long. Returns 0 or a negative errno.
 */
int relay_call(const char *host, struct bytes *message, size_t room);

#endif /* PEER_RELAY_H */
