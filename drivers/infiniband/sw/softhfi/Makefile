# SPDX-License-Identifier: GPL-2.0

obj-$(CONFIG_RDMA_SOFTHFI) += softhfi.o

softhfi-y := access.o burst.o completion.o counters.o datagram.o device.o \
	     fill.o fragment.o input.o link.o main.o memory.o mmap.o \
	     numbers.o path.o qp.o recovery.o requester.o reserves.o \
	     responder.o trace.o tunnel.o user.o verbs.o wire.o wire_text.o

# define_trace.h reads the trace headers again, by name.
CFLAGS_trace.o := -I$(src)
