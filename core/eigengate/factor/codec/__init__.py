"""Pictures as quantized, entropy-coded low-rank factors. FORMAT.md has the format."""

from eigengate.factor.codec.decoder import decompress
from eigengate.factor.codec.encoder import Compressed, Factorization, compress
from eigengate.factor.codec.limits import MAX_PIXELS, check_size

__all__ = ["MAX_PIXELS", "Compressed", "Factorization", "check_size", "compress", "decompress"]
