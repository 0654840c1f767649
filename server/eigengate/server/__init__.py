"""The service: transports, admission, the handlers of the API, and the use cases."""
