# SPDX-License-Identifier: GPL-2.0
# libFuzzer on each parser. O is the build folder, where a failing input is kept.

TOP := ../../..
O ?= build
include ../unit/shim.mk

RUNS ?= 200000
SEED ?= 1

SOFTHFI := $(addprefix drivers/infiniband/sw/softhfi/,wire.c wire_text.c)

# Each fuzzer, and what it runs.
header_SOURCES := net/sunrpc/rpcrdma/header.c net/sunrpc/svcrdma/layout.c
header_FLAGS := $(SHIM)
private_data_SOURCES := net/sunrpc/rpcrdma/private_data.c
private_data_FLAGS := $(SHIM)
packet_SOURCES := $(SOFTHFI)

NAMES := $(patsubst fuzz_%.c,%,$(wildcard fuzz_*.c))

CFLAGS := -std=gnu11 -g -O1 -Wall -Werror -I$(TOP)/drivers/infiniband/sw \
	  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
HEADERS := $(wildcard *.h ../unit/*.h $(addprefix $(TOP)/,include/linux/sunrpc/*.h \
	     net/sunrpc/*/*.h drivers/infiniband/sw/*/*.h))

.PHONY: check $(NAMES)
.SECONDEXPANSION:

check: $(NAMES)

$(NAMES): %: $(O)/fuzz_%
	@echo "  FUZZ    $@: RUNS=$(RUNS) SEED=$(SEED)"
	@$< -runs=$(RUNS) -seed=$(SEED) -len_control=5 -max_len=512 -use_value_profile=1 \
		-artifact_prefix=$<- 2>$<.log || { grep -v '^#[0-9]' $<.log; false; }

$(O)/fuzz_%: fuzz_%.c $$(addprefix $(TOP)/,$$($$*_SOURCES)) $(HEADERS) $(STUBS)
	@echo "  CC      $(@F)"
	@clang $(CFLAGS) -o $@ $(filter %.c,$^) $($*_FLAGS)
