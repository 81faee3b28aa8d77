# SPDX-License-Identifier: GPL-2.0
# libFuzzer on each parser. O is the build folder, where a failing input is kept.

TOP := ../../..
O ?= build
include ../unit/shim.mk

RUNS ?= 200000
SEED ?= 1

SOFTHFI := $(addprefix drivers/infiniband/sw/softhfi/,wire.c wire_text.c)
PLUGINS := tools/tracing/plugins
PLUGIN_OBJECTS := $(O)/plugin_hfi1.o $(O)/plugin_rpcrdma.o
PLUGIN_CFLAGS = -D_GNU_SOURCE -I$(TOP)/$(PLUGINS) -I$(TOP)/drivers/infiniband/sw/softhfi \
		$(shell pkg-config --cflags libtraceevent)

RDMATRACE := tools/tracing/rdmatrace
CORPUS := $(abspath $(O))/trace_corpus
WRAPPED := exit _exit guard_init tracecmd_open_head tracecmd_close \
	   g_intern_string g_intern_static_string

# Each fuzzer, and what it runs.
header_SOURCES := net/sunrpc/rpcrdma/header.c net/sunrpc/svcrdma/layout.c
header_FLAGS := $(SHIM)
private_data_SOURCES := net/sunrpc/rpcrdma/private_data.c
private_data_FLAGS := $(SHIM)
packet_SOURCES := $(SOFTHFI)
plugins_SOURCES := $(SOFTHFI) $(PLUGINS)/line.c $(PLUGINS)/words.c
plugins_FLAGS = $(PLUGIN_CFLAGS) $(PLUGIN_OBJECTS) $(shell pkg-config --libs libtraceevent)
trace_file_SOURCES := $(patsubst $(TOP)/%,%,$(wildcard $(addprefix $(TOP)/$(RDMATRACE)/,*.c */*.c)))
trace_file_FLAGS = -D_GNU_SOURCE -Dmain=rdmatrace_main -DCORPUS='"$(CORPUS)"' \
		   -I$(TOP)/$(RDMATRACE) -I$(TOP)/include/uapi $(WRAPPED:%=-Wl,--wrap=%) \
		   $(shell pkg-config --cflags --libs libtracecmd libarchive libzstd json-c glib-2.0)

NAMES := $(patsubst fuzz_%.c,%,$(wildcard fuzz_*.c))

CFLAGS := -std=gnu11 -g -O1 -Wall -Werror -I$(TOP)/drivers/infiniband/sw \
	  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
HEADERS := $(wildcard *.h ../unit/*.h $(addprefix $(TOP)/,include/linux/sunrpc/*.h \
	     net/sunrpc/*/*.h drivers/infiniband/sw/*/*.h $(PLUGINS)/*.h \
	     $(RDMATRACE)/*.h $(RDMATRACE)/*/*.h))

.PHONY: check $(NAMES)
.SECONDEXPANSION:

check: $(NAMES)

COUNT = $(RUNS)
OPTIONS = -len_control=5 -max_len=512 -use_value_profile=1

# An input is a whole run of rdmatrace, so there are far fewer. New inputs are not
# saved, which keeps a run repeatable. GLib's own allocator would hide errors from ASan.
trace_file: $(CORPUS)
trace_file: COUNT = $(shell expr $(RUNS) / 50)
trace_file: OPTIONS = -max_len=32768 -timeout=30 -close_fd_mask=2 \
		      -seed_inputs=$(shell ls -d $(CORPUS)/seeds/* | paste -sd ,)
trace_file: export G_SLICE := always-malloc

$(NAMES): %: $(O)/fuzz_%
	@echo "  FUZZ    $@: $(COUNT) inputs, SEED=$(SEED)"
	@$< -runs=$(COUNT) -seed=$(SEED) $(OPTIONS) \
		-artifact_prefix=$<- 2>$<.log || { grep -v '^#[0-9]' $<.log; false; }

$(O)/fuzz_%: fuzz_%.c $$(addprefix $(TOP)/,$$($$*_SOURCES)) $(HEADERS) $(STUBS)
	@echo "  CC      $(@F)"
	@clang $(CFLAGS) -o $@ $(filter %.c,$^) $($*_FLAGS)

$(CORPUS): trace_corpus.py ../lab/datfile.py ../support/synthetic_traces.py \
	   $(wildcard $(TOP)/$(RDMATRACE)/front_end/*.c)
	@rm -rf $@ $@.partial
	@PYTHONPATH=.. /usr/bin/python3 $< $@.partial
	@mv $@.partial $@

# Every plugin's entry points have the same names, and here two share a program.
$(O)/fuzz_plugins: $(PLUGIN_OBJECTS)
$(PLUGIN_OBJECTS): $(O)/%.o: $(TOP)/$(PLUGINS)/%.c $(HEADERS)
	@mkdir -p $(@D)
	@clang $(CFLAGS) $(PLUGIN_CFLAGS) -Dtep_plugin_loader=$*_loader \
		-Dtep_plugin_unloader=$*_unloader -c -o $@ $<
