# SPDX-License-Identifier: GPL-2.0

ifneq ($(KERNELRELEASE),)

# Read by Kbuild: what net/sunrpc/Makefile and .config supply in a kernel tree.
export CONFIG_SUNRPC_RDMA_CORE := m
export CONFIG_SUNRPC_XPRT_RDMA := m
export CONFIG_SUNRPC_SVC_RDMA := m

# The kernel ships headers with the same names as ours, so ours go first.
LINUXINCLUDE := -I$(src)/include $(LINUXINCLUDE)

obj-$(CONFIG_SUNRPC_RDMA_CORE) += net/sunrpc/rpcrdma/
obj-$(CONFIG_SUNRPC_XPRT_RDMA) += net/sunrpc/xprtrdma/
obj-$(CONFIG_SUNRPC_SVC_RDMA) += net/sunrpc/svcrdma/

else

KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: modules clean demo test lint unit vmtest bench torture

modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@

demo test lint unit vmtest bench torture:
	@$(MAKE) --no-print-directory -C tools/testing $@

endif
