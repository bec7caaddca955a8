#!/usr/bin/env bash
# Installs the peers that the benchmarks are measured against, each in its own environment.
# Needs uv, micromamba and a C++ compiler. Usage: benchmarks/peers/install.sh FOLDER
set -euo pipefail
folder=$(realpath -m "${1:?Name a folder outside the checkout}")
mkdir -p "$folder"
cd "$folder"

if ! bnlearn/bin/Rscript -e 'library(bnlearn)' 2>/dev/null; then
  micromamba create --yes --quiet --prefix "$folder/bnlearn" \
    --override-channels --channel conda-forge 'r-bnlearn=5.1'
fi

if ! sumu/bin/python -c 'import sumu' 2>/dev/null; then
  uv venv --quiet --clear --seed --python 3.11 sumu
  sumu/bin/pip install --quiet 'cython<3' 'numpy<2' 'setuptools<80' scipy wheel
  sumu/bin/pip download --quiet --no-deps --no-binary sumu --no-build-isolation sumu==0.1.2
  tar -xzf sumu-0.1.2.tar.gz
  # The release holds C++ that Cython wrote for an older Python. Without it, Cython runs again.
  find sumu-0.1.2 -name '*.pyx' | while read -r source; do rm -f "${source%.pyx}.cpp"; done
  sumu/bin/pip install --quiet --no-build-isolation ./sumu-0.1.2
fi

if ! fci/bin/python -c 'import causallearn' 2>/dev/null; then
  uv venv --quiet --clear fci
  uv pip install --quiet --python fci/bin/python causal-learn
fi

if ! interventional/bin/python -c 'import gies, causaldag' 2>/dev/null; then
  uv venv --quiet --clear --python 3.11 interventional
  uv pip install --quiet --python interventional/bin/python gies causaldag 'setuptools<80'
fi
echo "The peers are in $folder"
