"""The protocol's side of each use case: request in, reply out, for any transport."""

from eigengate.server.api import compression, gallery, recognition

RPCS = (*gallery.service.rpcs, *recognition.service.rpcs, *compression.service.rpcs)
