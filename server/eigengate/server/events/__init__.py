"""The use cases of the audit trail and of webhooks."""
