PYTHON ?= python3
DEMO := build/demo
EXACTCMDP := .venv-demo/bin/exactcmdp

.PHONY: demo test proofs lint docs notebooks clean

demo: .venv-demo/installed
	@mkdir -p $(DEMO)
	@printf '\n== Sample, round, perturb and solve; then grade the policy in the true model\n'
	$(EXACTCMDP) learn builtin:gridworld --constants sharp --save-model $(DEMO)/model.json
	@printf '\n== Or sample only until the policy is certified, which takes far fewer\n'
	$(EXACTCMDP) learn builtin:gridworld --samples adaptive
	@printf '\n== Certify the optimum of the perturbed model\n'
	$(EXACTCMDP) solve $(DEMO)/model.json --json > $(DEMO)/result.json
	$(EXACTCMDP) verify $(DEMO)/model.json $(DEMO)/result.json
	@printf '\n== Decide Lemmas 1 and 2 on that model across all lambda, and certify that too\n'
	$(EXACTCMDP) check $(DEMO)/model.json --certificate $(DEMO)/lemmas.json
	$(EXACTCMDP) verify $(DEMO)/model.json $(DEMO)/lemmas.json
	@printf '\n== Audit the whole paper (a few minutes)\n'
	$(EXACTCMDP) audit --out $(DEMO)/audit

test: .venv/installed
	.venv/bin/python -m pytest -q -n auto --maxprocesses 8

# Needs Coq: docs/formal.md says how to install it. A hole or an unlisted axiom fails it.
proofs: .venv/installed
	.venv/bin/exactcmdp coq --keep build/coq
	.venv/bin/python -m pytest -q -m coq

lint: .venv/installed
	.venv/bin/python -m pip install -q -e '.[lint]'
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy --strict
	.venv/bin/lint-imports

# The manual as a site, in build/docs. A broken link fails it.
docs: .venv/installed
	.venv/bin/python -m pip install -q -e '.[docs]'
	.venv/bin/mkdocs build

# Runs them without saving. To refresh their outputs: make notebooks SAVE=--inplace
notebooks: .venv/installed
	.venv/bin/python -m pip install -q -e '.[notebooks]'
	PATH="$(CURDIR)/.venv/bin:$$PATH" jupyter execute $(SAVE) notebooks/*.ipynb

.venv-demo/installed: TARGET = .[plot]
.venv/installed: TARGET = .[test]
.venv-demo/installed .venv/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q -e '$(TARGET)'
	@touch $@

clean:
	rm -rf .venv .venv-demo build dist
