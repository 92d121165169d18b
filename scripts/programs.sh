# shellcheck shell=bash

# programs CARGO-ARGUMENT…: builds, and prints the path of each program.
programs() {
    cargo "$@" --message-format=json-render-diagnostics | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
}
