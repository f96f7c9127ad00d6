//! The server, seen from a client.
