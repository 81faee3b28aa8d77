#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs in a guest root that is being made: builds a kernel from Debian's source
# with the configuration beside this script, and installs it with its headers.
# If /tmp/linux exists, that is the source.
set -eu

config=$(dirname "$0")/config
mkdir -p /tmp/linux
cd /tmp/linux
[ -e Makefile ] || tar -xf /usr/src/linux-source-*.tar.xz --strip-components=1

make -s KCONFIG_ALLCONFIG="$config" allnoconfig
if grep ^CONFIG_ "$config" | grep -vxFf .config; then
	echo "$0: this kernel does not accept the options above" >&2
	exit 1
fi

echo "building a kernel, which takes up to 20 minutes of CPU time" >&2
make -s -j"$(nproc)" bzImage modules
release=$(make -s kernelrelease)
make -s modules_install
cp arch/x86/boot/bzImage "/boot/vmlinuz-$release"

rm "/lib/modules/$release/build"
make -s run-command \
	KBUILD_RUN_COMMAND="scripts/package/install-extmod-build /lib/modules/$release/build"
rm -r /tmp/linux /usr/src/linux-source-*
