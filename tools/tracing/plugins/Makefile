# SPDX-License-Identifier: GPL-2.0

LIBRARIES := libtraceevent
include ../common.mk

# libtraceevent searches its own folder and ~/.local/lib, but nothing in /usr/local.
ifneq ($(filter /usr /usr/local,$(PREFIX:/=)),)
PLUGINDIR ?= $(shell $(PKG_CONFIG) --variable=libdir libtraceevent)/traceevent/plugins
else
PLUGINDIR ?= $(PREFIX)/lib/traceevent/plugins
endif

PLUGINS := plugin_rpcrdma.so plugin_hfi1.so

SOFTHFI := $(TOP)/drivers/infiniband/sw/softhfi
vpath %.c $(SOFTHFI)

TOOL_CFLAGS += -fPIC -fvisibility=hidden -I$(SOFTHFI)

all: $(addprefix $(O)/,$(PLUGINS))

$(O)/plugin_rpcrdma.so: $(addprefix $(O)/,plugin_rpcrdma.o line.o words.o)
$(O)/plugin_hfi1.so: $(addprefix $(O)/,plugin_hfi1.o line.o wire.o wire_text.o)

$(O)/%.so:
	$(LINK) -shared -Wl,--no-undefined

install:
	install -D -m 644 -t "$(DESTDIR)$(PLUGINDIR)" $(addprefix $(O)/,$(PLUGINS))

uninstall:
	rm -f $(foreach name,$(PLUGINS),"$(DESTDIR)$(PLUGINDIR)/$(name)")
