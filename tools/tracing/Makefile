# SPDX-License-Identifier: GPL-2.0
# Builds each folder that has a Makefile. The variables are in common.mk.

TOOLS := $(patsubst %/Makefile,%,$(wildcard */Makefile))

O ?= build

.PHONY: all install uninstall clean $(TOOLS)

all install uninstall clean: $(TOOLS)

$(TOOLS):
	@$(MAKE) -C $@ O="$(abspath $(O))/$@" $(filter-out $(TOOLS),$(MAKECMDGOALS))
