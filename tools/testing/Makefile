# SPDX-License-Identifier: GPL-2.0
# See Documentation/testing.rst.

PYTHON := /usr/bin/python3
LAB := lab/lab

# Make predefines this name.
LINT :=

KERNELS ?= 6.1 6.12 7.3
TORTURE ?= unit fuzz long debug faults coverage
# For each of four providers and two NFS versions.
FAULTS ?= 125
NOW := $(shell date +%s)

COMMA := ,
pytest = (cd vm && $(PYTHON) -m pytest -v $(1) $(PYTEST))

.PHONY: test setup lint unit fuzz vmtest matrix torture bench demo

# Cheapest first, and never at once: guests that lack CPU time report stalls.
.NOTPARALLEL:
test: setup lint unit fuzz vmtest

setup:
	@$(LAB) setup lab lint tools unit fuzz vmtest

lint:
	@$(PYTHON) -m lab.lint $(LINT)

unit:
	@$(LAB) setup unit
	@$(MAKE) -C unit O="$$($(LAB) dir unit)" check

fuzz:
	@$(LAB) setup fuzz
	@$(MAKE) -C fuzz O="$$($(LAB) dir fuzz)" check

vmtest:
	@$(LAB) setup vmtest
	$(call pytest)

# The matrix: what the kernels differ in is sunrpc's and rdmavt's interfaces.
MATRIX := test_data.py test_backchannel.py test_kerberos.py test_modules.py test_reconnect.py \
	  test_protocol_calls.py test_trace.py test_softhfi_nfs.py test_softhfi_tools.py \
	  test_softhfi_verbs.py

matrix:
	@$(LAB) setup vmtest
	$(foreach kernel,$(KERNELS),$(call pytest,--kernel $(kernel) $(MATRIX)) &&) true

torture: $(addprefix torture-,$(TORTURE))

torture-unit:
	@$(LAB) setup unit
	@$(MAKE) -C unit O="$$($(LAB) dir unit)" torture

torture-fuzz:
	@$(MAKE) --no-print-directory fuzz RUNS=10000000 SEED=$(or $(SEED),$(NOW))

torture-long:
	@$(LAB) setup vmtest
	$(call pytest,-m torture --ignore test_random_faults.py)

# Each run on the debug kernel adds to the counts that torture-coverage reads.
DEBUG := --kernel debug --pairings ours-ours

torture-debug:
	@$(LAB) setup vmtest
	@$(PYTHON) -m lab.coverage forget
	$(call pytest,$(DEBUG) -m 'not torture or kernels' --ignore-glob '*rdmatrace*' \
		--ignore test_plugins.py)
	$(foreach provider,16b small siw,$(call pytest,$(DEBUG) --provider $(provider) \
		-m any_provider) &&) true

torture-faults:
	@$(LAB) setup vmtest
	$(call pytest,-s -m torture -k beside_stock --pairings ours-ours$(COMMA)stock-stock)
	$(foreach provider,rxe 16b small siw,$(call pytest,$(DEBUG) --provider $(provider) -s \
		-m torture -k test_random_faults_under_load --seed $(or $(SEED),$(NOW)) \
		--faults $(FAULTS)) &&) true

torture-coverage:
	@$(PYTHON) -m lab.coverage

bench:
	@$(PYTHON) -m bench $(BENCH)

demo:
	@$(PYTHON) demo.py
