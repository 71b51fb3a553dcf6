#!/usr/bin/env bash
# Does what docs/plugins.md says, against an installed copy: saves each block that starts with its
# file's name, and runs the shell blocks in order.
#
#   manual_test.sh MANUAL BUILD LIBDIR
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install "$2" --prefix "$scratch/prefix" >/dev/null
cd "$scratch"

awk '/^```sh$/ { file = "commands.sh"; next }
     /^```[a-z]/ { getline; file = $2 }
     /^```$/ { file = "" }
     file { print > file }' "$1"

export PATH=$scratch/prefix/bin:$PATH
export PKG_CONFIG_PATH=$scratch/prefix/$3/pkgconfig LD_LIBRARY_PATH=$scratch/prefix/$3
bash -ex commands.sh | tee output
for method in plain pointwise expression; do grep -E " $method +y$" output; done
