/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FUZZ_H
#define _FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* libFuzzer calls this with each input, in a buffer of exactly that size. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The Makefile gives each plugin's loader a name of its own. */
struct tep_handle;
int plugin_hfi1_loader(struct tep_handle *tep);
int plugin_rpcrdma_loader(struct tep_handle *tep);

#endif /* _FUZZ_H */
