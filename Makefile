PREFIX ?= /usr/local
CARGO_TARGET_DIR ?= $(CURDIR)/target
export CARGO_TARGET_DIR

RUST = scripts/with-toolchain
PYTHON = scripts/with-python
SERVERS = scripts/with-s3 scripts/with-kafka scripts/with-flink
RILLGATE = $(CARGO_TARGET_DIR)/release/rillgate
EXAMPLES = examples/flights/disruptions $(wildcard bench/operators/* bench/languages/*) \
	$(addprefix examples/,click-sessions fraud log-parser silent-sensors wit-alone)

.PHONY: build demo examples install dist test celeborn lint bench fuzz soak fixtures

build:
	$(RUST) cargo build --locked --release --package rillgate

demo: build
	$(RUST) "$(RILLGATE)" build examples/flights/disruptions
	"$(RILLGATE)" run examples/flights/job.toml

examples: build
	for operator in $(EXAMPLES); do $(RUST) scripts/with-zig "$(RILLGATE)" build $$operator || exit; done

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 "$(RILLGATE)" "$(DESTDIR)$(PREFIX)/bin/rillgate"

dist: build
	$(RUST) "$(RILLGATE)" build examples/flights/disruptions
	$(RUST) packaging/dist "$(RILLGATE)" dist
	$(RUST) packaging/try-dist dist

# A whole run gains nothing from what makes the next edit quick to build and debug.
test lint: export CARGO_INCREMENTAL ?= 0
test lint: export CARGO_PROFILE_DEV_CODEGEN_UNITS ?= 1
test lint: export CARGO_PROFILE_DEV_DEBUG ?= false
# Many tests wait for a server or a clock, so one thread for each core would leave cores idle.
test: export RUST_TEST_THREADS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
test: lint
	cd sdk/go && go test ./internal/plainjson
	PYTHONPATH=sdk/python/src $(PYTHON) python -m unittest discover --start-directory sdk/python/tests
	$(RUST) $(PYTHON) $(SERVERS) cargo test --locked --workspace --no-fail-fast

celeborn:
	@test -x "$(CELEBORN_HOME)/bin/celeborn-class" || \
		{ echo "error: set CELEBORN_HOME to a distribution of Apache Celeborn 0.7" >&2; exit 1; }
	$(RUST) $(PYTHON) $(SERVERS) cargo test --locked --workspace --test cli \
		--config 'target."cfg(unix)".runner = "$(CURDIR)/scripts/loopback-only"' \
		-- --ignored --nocapture flink::celeborn

lint:
	$(RUST) cargo fmt --all --check
	$(RUST) cargo clippy --locked --workspace --all-targets -- --deny warnings
	cd web-ui && npm run lint
	printf 'scripts/lint-%s\n' c go js python | xargs -P 4 -n 1 env

# The runner for Flink is built only where Java is at hand, which `with-kafka` sees to.
bench: examples
	$(RUST) scripts/with-kafka cargo build --locked --release --package rillgate
	$(RUST) cargo build --locked --release --package bench-native
	$(PYTHON) scripts/with-kafka python bench/run.py --rillgate "$(RILLGATE)" $(BENCH)

soak: examples
	PYTHONPATH=bench $(PYTHON) scripts/with-s3 scripts/with-kafka \
		python -m soak --rillgate "$(RILLGATE)" $(SOAK)

SECONDS ?= 600
TARGETS ?= fields guest snapshot
fuzz:
	$(RUST) scripts/fuzz $(SECONDS) $(TARGETS)

fixtures:
	RILLGATE_RELEASE=$(RELEASE) $(RUST) $(PYTHON) $(SERVERS) \
		cargo test --locked --workspace --test cli -- --ignored releases::record
