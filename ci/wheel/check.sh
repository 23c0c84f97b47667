#!/usr/bin/env bash
# Tries an installed wheel as a user would who has no CMake and no compiler. The perfrepro on PATH
# must be in a virtual environment that has torch.
set -euo pipefail
program=$(command -v perfrepro)
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# usage: expect STATUS TEXT ARGUMENT...
expect() {
  local status=0
  echo "== perfrepro ${*:3}"
  PATH=$scratch/nothing PERFREPRO_CACHE=$scratch/cache "$program" "${@:3}" >log 2>&1 || status=$?
  cat log
  if ((status != $1)) || ! grep --quiet --fixed-strings -- "$2" log; then
    echo "expected status $1 and '$2', and the status was $status" >&2
    exit 1
  fi
}

cat >model.py <<'END'
import os, torch

def bench_step(device):
    x = torch.ones(256, 256)
    return lambda: (x @ x, torch.ones(int(os.environ.get("SIZE", 1))).max())

if __name__ == "__main__":
    layer = torch.nn.Linear(256, 256)
    optimizer = torch.optim.SGD(layer.parameters(), lr=0)
    while True:
        layer(torch.ones(256, 256)).sum().backward()
        optimizer.step()
END

expect 0 "$(realpath "${program%/bin/*}")" stacks
expect 0 conv2d list
expect 3 "pip install" run mm
expect 1 slower compare model.py current current,env.SIZE=50000000 --metric memory --threads 1
expect 0 stored record model.py --roofline --threads 1
expect 0 model/step run --threads 1 --budget 10 -- python model.py
expect 0 wrote report -o report.html
