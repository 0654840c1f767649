"""Recognition by embeddings."""
