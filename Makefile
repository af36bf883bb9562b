# Each target installs the system packages that it needs. SKIP_INSTALL=1 turns that off.

PREFIX ?= /usr/local
RELEASE := $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: build demo test bench install uninstall deb

# Leaves the program at target/release/polyloom, beside the plugin and the C library.
build:
	@scripts/install-packages.sh
	cargo build --release --locked -p polyloom-cli -p polyloom-llvm -p polyloom-capi

# Optimizes examples/matmul.c, checks its bits against clang's, and prints the speed-up.
demo: build
	@scripts/demo.sh "$(RELEASE)/polyloom"

test:
	@scripts/install-packages.sh test
	cargo test --workspace

# The benchmark suite, as in `make bench ARGS="dgemm --threads 2"`. See docs/benchmarks.md.
bench: build
	@scripts/install-packages.sh bench
	cargo run --release -p polyloom-bench -- \
		--table "$(RELEASE)/bench.md" --chart "$(RELEASE)/bench.svg" $(ARGS)

# Under sudo there is seldom a Cargo, so it installs what `make build` has left.
install: $(if $(SUDO_USER),,build)
	scripts/install.sh "$(DESTDIR)$(PREFIX)" "$(RELEASE)"
	@if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then ldconfig || true; fi

uninstall:
	scripts/install.sh "$(DESTDIR)$(PREFIX)" --remove

# Leaves polyloom_VERSION_ARCHITECTURE.deb in target/release.
deb: build
	scripts/deb.sh "$(RELEASE)"
