"""Sending the audit trail to webhooks and to an MQTT broker."""
