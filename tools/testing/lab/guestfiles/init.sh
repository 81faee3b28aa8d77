#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# The initramfs: mounts the disk and hands over to boot.sh.
# shellcheck shell=dash
set -e

/bin/busybox --install -s /bin
mount -t devtmpfs none /dev
while read -r module; do
	insmod "/modules/$module"
done </modules/order
mount -t ext4 -o noatime,noinit_itable /dev/vda /root
cp -r /lab /root/
mount --move /dev /root/dev
exec switch_root /root /bin/bash /lab/boot.sh
