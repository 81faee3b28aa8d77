# SPDX-License-Identifier: GPL-2.0
# Lets kernel sources compile in user space: add SHIM, and depend on STUBS.

# shim.h stands in for all of these, so they are made empty.
STUBS := $(addprefix $(O)/stubs/, asm/byteorder.h rdma/ib_verbs.h rdma/rdma_cm.h \
	$(patsubst %,linux/%.h,completion dma-direction export highmem inet kref limits list minmax \
			       mm rwsem scatterlist sizes spinlock string sunrpc/xdr types workqueue))

SHIM := -include $(TOP)/tools/testing/unit/shim.h -I$(TOP)/include -I$(TOP)/net/sunrpc \
	-I$(O)/stubs

.SECONDARY: $(STUBS)

$(O)/stubs/%.h:
	@mkdir -p $(@D)
	@touch $@
