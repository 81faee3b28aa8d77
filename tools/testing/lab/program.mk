# SPDX-License-Identifier: GPL-2.0
# Builds one guest-side program, NAME, from SOURCES. See Program in build.py.

CFLAGS := -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE

sources := $(wildcard $(SOURCES))
folders := $(sort $(dir $(sources)))

# A folder's time changes when a source file is removed from it.
$(NAME): $(sources) $(wildcard $(addsuffix *.h,$(folders))) $(folders) \
	 $(MAKEFILE_LIST)
	$(CC) $(CFLAGS) -o $@ $(sources) $(LDLIBS)
