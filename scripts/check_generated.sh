#!/usr/bin/env bash
# Fails if the committed protocol code differs from what the .proto files generate.
set -euo pipefail
cd "$(dirname "$0")/.."
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
bash scripts/generate.sh "$fresh"
if ! diff -rq -x '*.proto' -x __init__.py -x times.py -x py.typed -x __pycache__ \
  proto/eigengate "$fresh/eigengate"; then
  echo 'The generated code is out of date: run `make generate`.' >&2
  exit 1
fi
