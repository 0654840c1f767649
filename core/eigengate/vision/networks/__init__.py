"""ONNX networks: which ones are known, which a folder holds, and running them."""
