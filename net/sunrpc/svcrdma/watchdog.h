/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SVCRDMA_WATCHDOG_H
#define _SVCRDMA_WATCHDOG_H

struct svcrdma_conn;

void svcrdma_watchdog_init(struct svcrdma_conn *conn);
bool svcrdma_may_probe(const struct svcrdma_conn *conn);
unsigned long svcrdma_watchdog_tick(struct svcrdma_conn *conn, unsigned long idle);

#endif /* _SVCRDMA_WATCHDOG_H */
