#!/usr/bin/env bash
# Generates the protocol's Python code into the given folder (default: proto).
# Generated code refuses runtimes older than its generator, so the generator is pinned to the
# oldest release that pyproject.toml allows.
set -euo pipefail
cd "$(dirname "$0")/.."
out=${1:-proto}
.tools/bin/uv run --quiet --isolated --no-project \
  --with grpcio-tools==1.76.0 --with mypy-protobuf==4.0.0 \
  python -m grpc_tools.protoc -Iproto \
  --python_out="$out" --grpc_python_out="$out" \
  --mypy_out="quiet:$out" --mypy_grpc_out="quiet:$out" \
  proto/eigengate/v1/*.proto
