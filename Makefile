BUILD ?= build
WERROR ?= OFF
PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
IMAGE ?= muster:latest
COUNTS = /run/muster-coverage
FUZZ_SECONDS ?= 1
# For the shortest run, optimising takes longer than it saves.
FUZZ_LEVEL = $(if $(filter 1,$(FUZZ_SECONDS)),0,1)
# Tests spend much of their time waiting, so there are more workers than cores.
WORKERS ?= $(shell echo $$(($$(nproc) * 3 / 2)))
SUDO = $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=ANSIBLE_BIN)
# Other builds of Node.js bring their own npm, and conflict with Debian's.
INSTALL_NODE = command -v npm >/dev/null || scripts/install-packages node

# $(call build,FOLDER,CMAKE FLAGS,TARGETS)
define build
@command -v cmake >/dev/null || { echo "cmake is missing: run 'make setup' first" >&2; exit 1; }
@mkdir -p $(1) && flock $(1) cmake -S . -B $(1) -G Ninja --log-level=WARNING $(2) >/dev/null
@flock $(1) cmake --build $(1) --target $(3)
endef

# $(call run_tests,FOLDER,PYTEST FLAGS)
define run_tests
$(1)/unit-tests
MUSTER_BUILD=$(1) $(PYTHON) -m pytest -q -rfEs --numprocesses $(WORKERS) $(2) $(PYTEST_FLAGS)
endef

.NOTPARALLEL:
.PHONY: all setup demo test test-setup test-plain test-sanitized limits fuzzers fuzz coverage lint format install package image bench docs screenshot clean

all:
	$(call build,$(BUILD),-DMUSTER_CROSS_AGENT=ON -DMUSTER_WERROR=$(WERROR),muster)

setup:
	@scripts/install-packages build
	@$(INSTALL_NODE)

demo: setup all
	@scripts/demo $(BUILD)/muster

# Slow tests run once, under the sanitizers. `make test-plain` alone runs them too.
test: PLAIN_TESTS = -m "not slow and not costly"
test: test-plain test-sanitized fuzz

node_modules: package-lock.json
	@$(INSTALL_NODE)
	npm ci --ignore-scripts --no-audit --no-fund

test-setup: node_modules
	@scripts/install-packages build test image fleet

test-plain: test-setup all
	@cmake --build $(BUILD) --target unit-tests
	$(call run_tests,$(BUILD),$(PLAIN_TESTS))

# The agent for the other architecture is static, so it has no sanitized form, and nor has a package.
test-sanitized: test-setup
	$(call build,$(BUILD)-asan,-DMUSTER_SANITIZE=ON,muster unit-tests)
	$(call run_tests,$(BUILD)-asan,-k "not aarch64" -m "not plain_only")

# The cases that take gigabytes, a million files or minutes of waiting.
limits: test-setup all
	MUSTER_BUILD=$(BUILD) $(PYTHON) -m pytest -q -rfEs --numprocesses 2 -m costly tests/test_limits.py $(PYTEST_FLAGS)

fuzzers: test-setup
	$(call build,$(BUILD)-fuzz,-DCMAKE_C_COMPILER=clang -DMUSTER_SANITIZE=ON -DMUSTER_FUZZ=ON -DMUSTER_FUZZ_LEVEL=$(FUZZ_LEVEL),fuzzers)

fuzz: fuzzers
	@scripts/fuzz $(BUILD)-fuzz $(FUZZ_SECONDS)

coverage: test-setup
	@scripts/install-packages coverage
	$(call build,$(BUILD)-coverage,-DCMAKE_C_COMPILER=clang -DMUSTER_COUNTS=$(COUNTS),muster unit-tests)
	$(SUDO) env MUSTER_BUILD=$(BUILD)-coverage scripts/coverage $(BUILD)-coverage $(COUNTS) \
		$(PYTHON) -m pytest -q --numprocesses $(WORKERS) -k "not aarch64" -m "not plain_only"

lint: test-setup all
	@scripts/install-packages lint
	@scripts/lint $(BUILD)

format: node_modules
	git ls-files -z '*.c' '*.h' | xargs -0 clang-format -i
	black --quiet bench tests tests/lab/fleet
	git ls-files -z '*.mjs' '*.cjs' web | xargs -0 node_modules/.bin/biome format --write

# Under sudo, configuring again would build libcurl anew, in root's cache.
install: $(if $(and $(SUDO_USER),$(wildcard $(BUILD)/muster)),,all)
	@cmake --build $(BUILD) --target package_files
	cmake --install $(BUILD) --prefix $(PREFIX)

package: setup all
	@cmake --build $(BUILD) --target package_files
	cd $(BUILD) && cpack

# make image IMAGE=registry.example.com/muster:1.0
image: setup all
	@scripts/install-packages image
	@scripts/build-image $(BUILD)/muster $(IMAGE)

# make bench WORKLOADS="render inventory"
bench: setup all node_modules
	@scripts/install-packages fleet bench
	$(SUDO) $(PYTHON) bench/run.py --muster $(BUILD)/muster $(WORKLOADS)

docs: all
	$(BUILD)/muster doc --markdown docs/reference
	$(BUILD)/muster plan schema > schemas/plan.json
	scripts/plan-fields < schemas/plan.json > deploy/chart/plan-fields.json
	scripts/chart < docs/performance.md > docs/speed.svg

screenshot: test-setup all
	MUSTER_BUILD=$(BUILD) $(PYTHON) tests/screenshot.py

clean:
	rm -rf $(BUILD) $(BUILD)-asan $(BUILD)-fuzz $(BUILD)-coverage
