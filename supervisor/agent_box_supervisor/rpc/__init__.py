"""The socket: connections, messages, and a handler for each method."""
