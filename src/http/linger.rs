//! Closing a connection whose client may still be sending.
//!
//! A socket that is closed with bytes unread is reset. The client's next write then fails, and it
//! never reads the refusal that it was sent. So the rest is read and dropped (RFC 9112, 9.6).

use std::io::{self, Write};
use std::net::TcpListener;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

/// The rest of a request is read for this long in all, or until it has paused for the shorter time.
const TOTAL: Duration = Duration::from_secs(30);
const SILENCE: Duration = Duration::from_secs(2);

pub async fn close(mut stream: TcpStream) {
    let _ = stream.shutdown().await;
    let mut unwanted = vec![0; 16 << 10];
    let drain =
        async { while let Ok(Ok(1..)) = timeout(SILENCE, stream.read(&mut unwanted)).await {} };
    let _ = timeout(TOTAL, drain).await;
}

/// Answers the clients that wait for a service that cannot start. Left in the socket's queue, they
/// would have systemd start it again and again.
pub fn turn_away(listener: &TcpListener) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    if let Ok(runtime) = listener.set_nonblocking(true).and(runtime) {
        runtime.block_on(join_all(
            listener.incoming().map_while(Result::ok).map(answer),
        ));
    }
}

async fn answer(mut stream: std::net::TcpStream) -> io::Result<()> {
    let reply = "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 30\r\nContent-Length: 0\r\n\
                 Connection: close\r\n\r\n";
    stream.write_all(reply.as_bytes())?;
    stream.set_nonblocking(true)?;
    close(TcpStream::from_std(stream)?).await;
    Ok(())
}
