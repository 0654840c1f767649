"""The protocol's side of each use case: request in, reply out, for any transport."""

from eigengate.server.api import (
    audit,
    compression,
    doors,
    gallery,
    invitations,
    keys,
    recognition,
    tracking,
    webhooks,
)

_MODULES = (gallery, recognition, invitations, tracking, compression, doors, audit, keys, webhooks)
RPCS = [rpc for module in _MODULES for rpc in module.service.rpcs]
