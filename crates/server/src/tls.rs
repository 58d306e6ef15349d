//! Accepts TLS connections.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::Listener;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::ServerState;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// Each handshake is a task of its own, so a silent client holds up no other.
pub struct TlsListener {
    tcp: TcpListener,
    /// It has the certificate, which a reload may replace.
    state: Arc<ServerState>,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl TlsListener {
    pub fn new(tcp: TcpListener, state: Arc<ServerState>) -> TlsListener {
        TlsListener { tcp, state, handshakes: JoinSet::new() }
    }
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (stream, peer) = Listener::accept(&mut self.tcp) => {
                    let config = self.state.manager.policy().config.server.tls.clone();
                    self.handshakes.spawn(async move {
                        let handshake = TlsAcceptor::from(config?).accept(stream);
                        let stream = tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake).await;
                        Some((stream.ok()?.ok()?, peer))
                    });
                }
                Some(ended) = self.handshakes.join_next() => {
                    if let Ok(Some(connection)) = ended {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}
