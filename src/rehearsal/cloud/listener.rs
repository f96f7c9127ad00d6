//! HTTPS.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use apiserver::Issued;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;

use super::{Error, Fault, Shared, dispatch, glance};

/// Accepting fails when file descriptors run out, and would spin.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
const MAX_BODY_BYTES: usize = 4 << 20;

pub(super) fn acceptor(identity: &Issued) -> Result<TlsAcceptor, Error> {
    let configure = || -> Result<ServerConfig, Box<dyn std::error::Error>> {
        #[allow(deprecated, reason = "ring is the only provider in this build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let certificate = CertificateDer::from_pem_slice(identity.certificate_pem.as_bytes())?;
        let key = PrivateKeyDer::from_pem_slice(identity.key_pem.as_bytes())?;
        Ok(ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key)?)
    };
    let config = configure().map_err(|error| Error::Tls(error.to_string()))?;
    Ok(Arc::new(config).into())
}

pub(super) async fn accept(shared: Arc<Shared>, socket: TcpListener, tls: TlsAcceptor) {
    loop {
        match socket.accept().await {
            Ok((stream, _)) => shared.spawn(serve(shared.clone(), stream, tls.clone())),
            Err(_) => sleep(ACCEPT_RETRY).await,
        }
    }
}

/// A connection that fails concerns only its client.
async fn serve(shared: Arc<Shared>, stream: TcpStream, tls: TlsAcceptor) {
    let _ = stream.set_nodelay(true);
    if let Ok(stream) = tls.accept(stream).await {
        let service = service_fn(|request| respond(&shared, request));
        let _ = http1::Builder::new()
            .serve_connection(TokioIo::new(stream), service)
            .await;
    }
}

/// An error closes the connection with no reply.
async fn respond(
    shared: &Shared,
    request: http::Request<Incoming>,
) -> io::Result<http::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let media_type = head.headers.get(CONTENT_TYPE);
    let body = if media_type.is_some_and(|it| it == glance::DATA_TYPE) {
        let fields = glance::measure(body).await;
        let fields = fields.ok_or(io::ErrorKind::UnexpectedEof)?;
        Some(fields.to_string().into())
    } else {
        let body = Limited::new(body, MAX_BODY_BYTES).collect().await;
        body.ok().map(|body| body.to_bytes())
    };
    let (reply, fault) = dispatch::handle(&mut shared.lock(), &head, body.as_deref());
    shared.changed.notify_one();
    match fault {
        Some(Fault::LostReply) => return Err(io::ErrorKind::ConnectionReset.into()),
        Some(Fault::Slow(delay)) => sleep(delay).await,
        _ => {}
    }

    let mut response = http::Response::builder().status(reply.status);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    let response = if reply.body.is_null() {
        response.body(Full::default())
    } else {
        let response = response.header(CONTENT_TYPE, "application/json");
        response.body(reply.body.to_string().into())
    };
    response.map_err(io::Error::other)
}
