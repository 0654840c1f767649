"""The protocol's side of each use case: request in, reply out, for any transport."""

from eigengate.server.api import compression, gallery, keys, recognition

RPCS = [rpc for module in (gallery, recognition, compression, keys) for rpc in module.service.rpcs]
