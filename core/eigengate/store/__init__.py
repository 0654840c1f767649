"""The record: SQL tables, their migrations, and the Redis cache in front of the models."""
