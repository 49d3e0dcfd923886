#!/bin/sh
# Installs sluice from a directory of its own .crate files, which then need no registry.
# Usage: install-crates.sh DIRECTORY [OPTION OF cargo install]...
set -eu
packages=${1:?name the directory that holds the .crate files}
shift
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT

for crate in "$packages"/sluice-*.crate; do
    file=${crate##*/}
    name=${file%%-[0-9]*}
    mkdir "$unpacked/$name"
    tar -xzf "$crate" -C "$unpacked/$name" --strip-components 1
    [ "$name" = sluice-sast ] || set -- "$@" --config "patch.crates-io.$name.path='$unpacked/$name'"
done
cargo install --locked --path "$unpacked/sluice-sast" "$@"
