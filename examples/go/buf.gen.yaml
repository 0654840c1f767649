version: v2
inputs:
  - directory: ../../proto
managed:
  enabled: true
  override:
    # Your module's path, and the folder below.
    - file_option: go_package_prefix
      value: example/gen
plugins:
  - local: protoc-gen-go
    out: gen
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: gen
    opt: paths=source_relative
