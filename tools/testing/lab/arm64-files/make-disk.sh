#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs on the host under fakeroot: makes ./tree and ./disk.img of the unpacked
# packages in ./root.tar and the installed kernel in $1.
set -eu

mkdir tree
tar -xf root.tar -C tree --numeric-owner --exclude='./dev/*'
rm root.tar
cp -R "$1"/. tree/

# What the tests need of the packages' own scripts, which have not run.
cd tree
cp usr/share/base-passwd/passwd.master etc/passwd
cp usr/share/base-passwd/group.master etc/group
echo '_rpc:*:100:65534::/run/rpcbind:/usr/sbin/nologin' >>etc/passwd
cp usr/share/nfs-common/conffiles/*.conf etc/
ln -s mawk usr/bin/awk
rmdir var/run
ln -s ../run var/run
mkdir -p mnt usr/local/bin
touch etc/exports var/lib/nfs/etab var/lib/nfs/rmtab
cd ..

/sbin/mke2fs -q -t ext4 -O ^has_journal -d tree disk.img 6G >/dev/null
