# SPDX-License-Identifier: GPL-2.0
# The kernel's own source files, compiled for user space. O is the build folder.

TOP := ../../..
O ?= build

# Each test, and what it tests.
header_SOURCES := rpcrdma/header.c
private_data_SOURCES := rpcrdma/private_data.c
limits_SOURCES := rpcrdma/limits.c
cursor_SOURCES := rpcrdma/cursor.c
pool_SOURCES := rpcrdma/pool.c
send_queue_SOURCES := rpcrdma/send_queue.c rpcrdma/limits.c
plan_SOURCES := xprtrdma/plan.c rpcrdma/cursor.c
layout_SOURCES := svcrdma/layout.c rpcrdma/header.c

TESTS := $(patsubst %.c,$(O)/%,$(wildcard test_*.c))

# shim.h stands in for all of these, so they are made empty.
STUBS := $(addprefix $(O)/stubs/, asm/byteorder.h rdma/ib_verbs.h rdma/rdma_cm.h \
	$(patsubst %,linux/%.h,completion dma-direction export highmem inet kref limits list minmax \
			       mm rwsem scatterlist spinlock string sunrpc/xdr types workqueue))

CFLAGS := -std=gnu11 -g -O1 -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Werror \
	  -fsanitize=address,undefined -fno-sanitize-recover=all \
	  -include shim.h -I$(TOP)/include -I$(TOP)/net/sunrpc -I$(O)/stubs
HEADERS := $(wildcard *.h $(TOP)/include/linux/sunrpc/*.h $(TOP)/net/sunrpc/*/*.h)

.PHONY: check torture
.SECONDARY: $(STUBS)
.SECONDEXPANSION:

check: $(TESTS)
	@set -e; for test in $^; do $$test; done

torture: export ROUNDS ?= 300000
torture: export SEED ?= $(shell date +%s)
torture: check

$(O)/test_%: test_%.c property.c $$(addprefix $(TOP)/net/sunrpc/,$$($$*_SOURCES)) \
	     $(HEADERS) $(STUBS)
	@echo "  CC      $(@F)"
	@$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) -lcmocka

$(O)/stubs/%.h:
	@mkdir -p $(@D)
	@touch $@
