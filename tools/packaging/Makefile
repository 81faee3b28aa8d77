# SPDX-License-Identifier: GPL-2.0
# Builds the Debian packages, in a copy of the source that has debian/ on top.

O ?= build
TOP := ../..
SOURCE = $(O)/rpcrdma

.PHONY: deb clean

deb:
	rm -rf "$(SOURCE)"
	mkdir -p "$(SOURCE)"
	tar -cC $(TOP) Makefile README.md CHANGELOG.md Documentation drivers include net \
		tools/tracing | tar -xC "$(SOURCE)"
	cp -r debian dkms rpcrdma-remove.conf "$(SOURCE)"
	cd "$(SOURCE)" && env -u MAKEFLAGS dpkg-buildpackage --build=binary --no-sign
	rm -r "$(SOURCE)"
	@ls "$(abspath $(O))"/*.deb

clean:
	rm -rf "$(O)/rpcrdma" "$(O)"/rpcrdma*_*
