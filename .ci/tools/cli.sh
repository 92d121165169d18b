# shellcheck shell=bash
# The tests of `cargo kernarg` fetch real code objects with pip, and get a terminal from `script`.
python3 -m pip --version >/dev/null 2>&1 || apt_install python3 python3-pip
command -v script >/dev/null || apt_install bsdutils
