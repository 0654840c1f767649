"""The gRPC and HTTP ports, which carry calls to the gate and replies back."""
