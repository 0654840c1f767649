"""The protocol's side of each use case: request in, reply out, for any transport."""

from eigengate.server.api import audit, compression, doors, gallery, keys, recognition, webhooks

_MODULES = (gallery, recognition, compression, doors, audit, keys, webhooks)
RPCS = [rpc for module in _MODULES for rpc in module.service.rpcs]
