#!/usr/bin/env bash
# Prints the manual page of the headgatectl that it is given, from that program's own help.
set -euo pipefail
program=$1

describe() {
    local help command
    help=$("$program" "$@" --help)
    if (($# > 0)); then
        printf '.SS %s\n.nf\n' "$*"
        sed -e '/--help/d; /^Options:$/d; /^$/d; /^Subcommands:$/,$d; s/\\/\\e/g; s/-/\\-/g; s/^/\\\&/' <<<"$help" |
            sed -E 's/^(\\&  [^ ].*[^ ])  +/\1\n\\\&      /; s/^\\& {8,}/\\\&      /'
        echo .fi
    fi
    sed -n '/^Subcommands:$/,$s/^  \([a-z][a-z-]*\) .*/\1/p' <<<"$help" | while read -r command; do
        describe "$@" "$command"
    done
}

cat <<END
.TH HEADGATECTL 1 "" "Headgate $("$program" --version)"
.SH NAME
headgatectl \- run an LLM gateway, and manage its limits, budgets and ledger
.SH SYNOPSIS
.B headgatectl
.I COMMAND
.RI [ OPTION ...]
.SH COMMANDS
END
describe
cat <<'END'
.SH EXIT STATUS
0 when done, 1 for a failure, and 2 for bad usage or a bad file.
.SH SEE ALSO
The manual, in share/doc/headgatectl under the prefix of the installation.
END
