"""Finding the best templates of a gallery for a probe."""
