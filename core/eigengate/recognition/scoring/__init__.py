"""What the recognizers share: their interface, and the factorization under a metric."""
