"""The service: use cases at the top, their protocol in `api`, and the transports."""
