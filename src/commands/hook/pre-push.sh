#!/bin/sh
# Written by `sluice hook install`. Remove it with `sluice hook uninstall`.

# Git lists the refs once, and both hooks need them.
refs=$(cat)
list_refs() {
    [ -z "$refs" ] || printf '%s\n' "$refs"
}

kept=$0.before-sluice
if [ -x "$kept" ]; then
    # Hook managers tell what to do by the script's name, so a shell is told the old one.
    shell=$(LC_ALL=C sed -nE '1s,^#! *(.*[/ ](ba|da)?sh( -[a-z]+)*) *$,\1,p' "$kept")
    if [ -n "$shell" ] && ! grep -q BASH_SOURCE "$kept"; then
        list_refs | $shell -c '. "$0.before-sluice"' "$0" "$@" || exit
    else
        list_refs | "$kept" "$@" || exit
    fi
fi

sluice=@PROGRAM@
[ -x "$sluice" ] || sluice=$(command -v sluice) || {
    echo "error: sluice is not installed; install it, delete $0, or push with --no-verify" >&2
    exit 2
}
list_refs | "$sluice" hook pre-push @OPTIONS@-- "$@"
