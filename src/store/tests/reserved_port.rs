//! A port for a Go program that a test starts, for the tests of every crate.

use std::net::SocketAddr;

use tokio::net::TcpSocket;

/// The kernel gives it to nobody else while this lives. The program can still listen on it, since
/// Go also sets `SO_REUSEADDR`.
pub(crate) struct ReservedPort(TcpSocket);

impl ReservedPort {
    pub(crate) fn new() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}
