#!/usr/bin/env bash
# Runs `nrtr train` in pack/, on what recipes/pack.py wrote there, with batches that suit a GPU.
set -euo pipefail
cd "$(dirname "$0")/../pack"
[ -f recipe.toml ] || tar -xf pack.tar.xz
export PYTHONPATH=$PWD/..:$PWD/site OPENBLAS_NUM_THREADS=1
exec python3 -m nrtr_cli train --recipe recipe.toml --batch-size 1024 "$@"
