#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs among the cross tools: builds a kernel from Debian's source with the
# configuration beside this script, and installs it, with its headers, in ./tree.
set -eu

config=$(dirname "$0")/config
tree=$PWD/tree
mkdir -p linux "$tree/boot"
cd linux
[ -e Makefile ] || tar -xf /usr/src/linux-source-*.tar.xz --strip-components=1

make -s KCONFIG_ALLCONFIG="$config" allnoconfig
if grep ^CONFIG_ "$config" | grep -vxFf .config; then
	echo "$0: this kernel does not accept the options above" >&2
	exit 1
fi

echo "building a kernel, which takes up to 20 minutes of CPU time" >&2
make -s -j"$(nproc)" Image modules
release=$(make -s kernelrelease)
make -s INSTALL_MOD_PATH="$tree/usr" modules_install
cp arch/arm64/boot/Image "$tree/boot/vmlinuz-$release"

# install-extmod-build would compile Kbuild's own programs with CC, for arm64.
headers=$tree/usr/lib/modules/$release/build
rm "$headers"
make -s run-command \
	KBUILD_RUN_COMMAND="CC=gcc scripts/package/install-extmod-build $headers"
