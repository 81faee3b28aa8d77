# SPDX-License-Identifier: GPL-2.0
# The kernel's own source files, compiled for user space. O is the build folder.

TOP := ../../..
O ?= build
include shim.mk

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

CFLAGS := -std=gnu11 -g -O1 -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Werror \
	  -fsanitize=address,undefined -fno-sanitize-recover=all $(SHIM)
HEADERS := $(wildcard *.h $(TOP)/include/linux/sunrpc/*.h $(TOP)/net/sunrpc/*/*.h)

.PHONY: check torture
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
