"""Low-rank factorizations: arrays in, arrays out, one sample a column."""
