# shellcheck shell=bash
# A second compiler, assembler and disassembler, against which tests check ours.
apt_install clang-22 clang-tools-22 lld-22 llvm-22
