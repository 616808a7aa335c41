#!/usr/bin/env bash
# Runs `nrtr train` with recipes/NAME.toml in pack/NAME/, on what recipes/pack.py wrote.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
name=$1
shift
mkdir -p "$checkout/pack/$name"
cd "$checkout/pack/$name"
[ -d data ] || cat ../"$name".[0-9] | tar -xJ
export PYTHONPATH=$checkout:$PWD/site OPENBLAS_NUM_THREADS=1
exec python3 -m nrtr_cli train --recipe "$checkout/recipes/$name.toml" "$@"
