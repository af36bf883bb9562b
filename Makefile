# Each target installs the system packages that it needs. SKIP_INSTALL=1 turns that off.

RELEASE := $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: build demo test bench

# Leaves the program at target/release/polyloom.
build:
	@scripts/install-packages.sh
	cargo build --release -p polyloom-cli

# Optimizes examples/matmul.c, checks its bits against clang's, and prints the speed-up.
demo: build
	@scripts/demo.sh "$(RELEASE)/polyloom"

test:
	@scripts/install-packages.sh
	cargo test --workspace

# The benchmark suite, as in `make bench ARGS="dgemm --threads 2"`. See docs/benchmarks.md.
bench: build
	@scripts/install-packages.sh bench
	cargo run --release -p polyloom-bench -- $(ARGS)
