"""Tables of people as HR saves them. The command and the server both read them with this."""
