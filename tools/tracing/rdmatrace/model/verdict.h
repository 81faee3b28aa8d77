/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What became of each connection, from what both of its ends saw.
 */
#ifndef _RDMATRACE_VERDICT_H
#define _RDMATRACE_VERDICT_H

#include "model/model.h"

enum cause {
	CAUSE_NONE,
	CAUSE_NO_LISTENER,
	CAUSE_REJECTED,
	CAUSE_NO_DEVICE,
	CAUSE_NO_ROUTE,
	CAUSE_NO_ANSWER,
	CAUSE_PEER_CLOSED,
	CAUSE_DEVICE_REMOVED,
	CAUSE_TRANSPORT,
	CAUSE_UNKNOWN,
	CAUSES
};

enum outcome {
	OUTCOME_OPEN,
	OUTCOME_CLOSED,		/* in good order */
	OUTCOME_FAILED,		/* never established */
	OUTCOME_PENDING,	/* an attempt whose end was not recorded */
	OUTCOME_DROPPED,
	OUTCOME_SILENT,		/* calls went unanswered */
	OUTCOMES
};

extern const char *const cause_names[CAUSES];
extern const char *const outcome_names[OUTCOMES];

struct verdict {
	const struct conn *conn;	/* the client's end, if there is one */
	const struct conn *witness;	/* the end that knows best */
	enum outcome outcome;
	enum cause cause;
	int64_t time;
	struct text reason;
};

/* Of the two ends of a connection, the one that stands for both. */
static inline bool conn_leads(const struct conn *conn)
{
	return conn->role == CLIENT || !conn->other;
}

struct verdict verdict_on(const struct conn *conn);
const struct verdict *verdict_overall(const struct verdict *verdicts, unsigned int count);

#endif /* _RDMATRACE_VERDICT_H */
