//! As much of SPDY/3.1 as one forwarded connection needs.
//!
//! A client opens an error stream and then a data stream. Their order tells them apart, and each
//! pod has one port, so their headers are never unpacked.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::sync::Mutex;

pub(super) const PROTOCOL: &str = "SPDY/3.1";

/// A frame starts with one of these, or else with the number of the stream whose data it holds.
const SYN_STREAM: u32 = 0x8003_0001;
const SYN_REPLY: u32 = 0x8003_0002;
const RST_STREAM: u32 = 0x8003_0003;
const PING: u32 = 0x8003_0006;
const GOAWAY: u32 = 0x8003_0007;

const DATA_STREAM: u32 = 3;
const FIN: u8 = 1;
const REFUSED_STREAM: u32 = 3;
const NO_HEADERS: [u8; 4] = [0; 4];
const CHUNK_BYTES: usize = 16 << 10;

/// Carries bytes between the client's data stream and `pod`, until the client leaves.
pub(super) async fn relay(client: impl AsyncRead + AsyncWrite, pod: DuplexStream) {
    let (from_client, to_client) = tokio::io::split(client);
    let (from_pod, to_pod) = tokio::io::split(pod);
    let to_client = Mutex::new(to_client);
    tokio::select! {
        _ = receive(from_client, to_pod, &to_client) => {}
        Err(_) = transmit(from_pod, &to_client) => {}
    }
}

async fn receive(
    mut from_client: impl AsyncRead + Unpin,
    mut to_pod: impl AsyncWrite + Unpin,
    to_client: &Mutex<impl AsyncWrite + Unpin>,
) -> io::Result<()> {
    // All header blocks of a connection are one zlib stream.
    let mut headers = ZlibEncoder::new(Vec::new(), Compression::none());
    loop {
        let kind = from_client.read_u32().await?;
        let [flags, high, middle, low] = from_client.read_u32().await?.to_be_bytes();
        let mut payload = vec![0; u32::from_be_bytes([0, high, middle, low]) as usize];
        from_client.read_exact(&mut payload).await?;
        match (kind, payload.first_chunk::<4>()) {
            (SYN_STREAM, Some(&stream)) if u32::from_be_bytes(stream) <= DATA_STREAM => {
                headers.write_all(&NO_HEADERS)?;
                headers.flush()?;
                let reply = [&stream[..], &std::mem::take(headers.get_mut())].concat();
                send(to_client, SYN_REPLY, 0, &reply).await?;
            }
            (SYN_STREAM, Some(&stream)) => {
                let refusal = [stream, REFUSED_STREAM.to_be_bytes()].concat();
                send(to_client, RST_STREAM, 0, &refusal).await?;
            }
            (PING, _) => send(to_client, PING, 0, &payload).await?,
            (GOAWAY, _) => return Ok(()),
            (DATA_STREAM, _) => {
                // A pod that has hung up is reported by the end of its stream.
                let _ = to_pod.write_all(&payload).await;
                if flags & FIN != 0 {
                    to_pod.shutdown().await?;
                }
            }
            _ => {}
        }
    }
}

async fn transmit(
    mut from_pod: impl AsyncRead + Unpin,
    to_client: &Mutex<impl AsyncWrite + Unpin>,
) -> io::Result<()> {
    let mut chunk = Vec::with_capacity(CHUNK_BYTES);
    while from_pod.read_buf(&mut chunk).await? > 0 {
        send(to_client, DATA_STREAM, 0, &chunk).await?;
        chunk.clear();
    }
    send(to_client, DATA_STREAM, FIN, &[]).await
}

async fn send(
    to_client: &Mutex<impl AsyncWrite + Unpin>,
    kind: u32,
    flags: u8,
    payload: &[u8],
) -> io::Result<()> {
    let length = u32::try_from(payload.len()).map_err(io::Error::other)?;
    let [_, high, middle, low] = length.to_be_bytes();
    let frame = [&kind.to_be_bytes(), &[flags, high, middle, low], payload].concat();
    let mut to_client = to_client.lock().await;
    to_client.write_all(&frame).await?;
    to_client.flush().await
}
