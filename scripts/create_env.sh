#!/bin/sh
# Create .conda/ if there is none, or if SPEC names a file that it was not made from. An earlier one is set aside.
set -eu
conda=$1 asked=$2
stamp=.conda/.created  # The name of the file that the environment was made from, then its content.

described() { echo "$1"; cat "$1"; }
is_made_from() { described "$1" | cmp -s - $stamp; }

if [ -f $stamp ] && [ -z "$asked" ]; then
    was=$(head -n 1 $stamp)
    if [ -f "$was" ] && ! is_made_from "$was"; then
        echo "$was has changed since .conda/ was made. To make it again: make env SPEC=$was"
    fi
    exit 0
fi

spec=${asked:-environment.yml}
[ -f "$spec" ] || { echo "There is no file $spec."; exit 1; }
if [ -f $stamp ] && is_made_from "$spec"; then
    exit 0
fi
if [ -z "$conda" ]; then
    echo "This needs micromamba, mamba or conda. Install micromamba as described at"
    echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html and run make again."
    echo "Or, in a Python 3.12 virtual environment: pip install . && photocontext run"
    exit 1
fi

# The build strings in environment.yml are those of Linux on x86-64. Elsewhere, the versions alone are asked for.
if [ "$(uname -sm)" = "Linux x86_64" ]; then cat "$spec"; else sed 's/=cpu[^ ]*//' "$spec"; fi > .environment.yml

aside=set_aside/conda_$(date +%Y-%m-%d)_$$
if [ -e .conda ]; then
    mkdir -p set_aside
    mv .conda "$aside"
    echo "The earlier .conda/ is kept as $aside. Delete it, or move it back to use it again."
fi
if ! "$conda" env create --yes --quiet --prefix "$PWD/.conda" --file .environment.yml; then
    rm -rf .conda  # Only what has just been half made.
    if [ -e "$aside" ]; then
        mv "$aside" .conda
        echo "That failed, so the earlier .conda/ is back in its place."
    fi
    exit 1
fi
described "$spec" > $stamp
