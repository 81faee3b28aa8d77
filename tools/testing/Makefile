# SPDX-License-Identifier: GPL-2.0
# See Documentation/testing.rst.

PYTHON := /usr/bin/python3
LAB := lab/lab

# Make predefines this name.
LINT :=

.PHONY: test setup lint unit fuzz vmtest torture bench demo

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
	cd vm && $(PYTHON) -m pytest -v $(PYTEST)

torture:
	@$(LAB) setup unit vmtest
	@$(MAKE) -C unit O="$$($(LAB) dir unit)" torture
	cd vm && $(PYTHON) -m pytest -v -m torture $(PYTEST)

bench:
	@$(PYTHON) -m bench $(BENCH)

demo:
	@$(PYTHON) demo.py
