# SPDX-License-Identifier: GPL-2.0

obj-$(CONFIG_SUNRPC_RDMA_CORE) += rpcrdma.o

rpcrdma-y := buffer.o cm.o conn.o cursor.o debugfs.o header.o limits.o main.o \
	     message.o pool.o private_data.o quirks.o report.o send_queue.o teardown.o
