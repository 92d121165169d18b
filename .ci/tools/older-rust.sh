# shellcheck shell=bash
# A Rust whose LLVM is one major version older than stable's.
conda_install older-rust rust=1.94
export KERNARG_OLDER_RUST=$KERNARG_TOOLS/older-rust
