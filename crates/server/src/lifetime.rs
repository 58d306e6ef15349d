//! A server's life: listening, reviewing its projects, reloading at a signal, and ending cleanly.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

use crate::{ConfigManager, Frame, Routes};

/// How soon a new directory in a source root, or a project that another run has added, is noticed.
const REVIEW_INTERVAL: Duration = Duration::from_secs(3);

/// How long requests, and then updates, get to end.
const PATIENCE: Duration = Duration::from_secs(10);

/// Serves until the process is told to end. `announce` is called once signals are heeded.
pub fn serve(
    manager: ConfigManager,
    base: String,
    routes: Routes,
    listener: TcpListener,
    announce: impl FnOnce(),
) -> io::Result<()> {
    let frame = Arc::new(Frame::new(manager, base, listener.local_addr()?));
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.enable_all().thread_stack_size(symtrail_engine::STACK_SIZE).build()?;
    let outcome = runtime.block_on(async {
        let end = heed_signals(&frame)?;
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let listener = listener.tap_io(|it| _ = it.set_nodelay(true));
        let service = frame.clone().application(routes);
        let service = service.into_make_service_with_connect_info::<SocketAddr>();
        let (ending, ended) = oneshot::channel::<()>();
        let server = axum::serve(listener, service).with_graceful_shutdown(async { _ = ended.await });
        let server = tokio::spawn(server.into_future());
        announce();
        if !frame.on_loopback && frame.manager.policy().config.access.is_open() {
            tracing::warn!("there are no access rules, so whoever can reach this address can read every project");
        }
        tokio::select! {
            () = end => tracing::info!("stopping"),
            () = review(&frame) => {}
        }
        drop(ending);
        tokio::time::timeout(PATIENCE, server).await.ok();
        Ok(())
    });
    runtime.shutdown_background();
    frame.manager.updater.iter().for_each(|updater| _ = updater.stop(PATIENCE));
    outcome
}

async fn review(frame: &Arc<Frame>) {
    loop {
        tokio::time::sleep(REVIEW_INTERVAL).await;
        let frame = frame.clone();
        spawn_blocking(move || frame.manager.review()).await.ok();
    }
}

/// The future ends when the process is to.
#[cfg(unix)]
fn heed_signals(frame: &Arc<Frame>) -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    // Without a file to read again, closing the terminal ends the server as it does any program.
    if frame.manager.policy().config.path.is_some() {
        let (frame, mut hangups) = (frame.clone(), signal(SignalKind::hangup())?);
        tokio::spawn(async move {
            while hangups.recv().await.is_some() {
                let frame = frame.clone();
                spawn_blocking(move || frame.manager.reload()).await.ok();
            }
        });
    }
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn heed_signals(_: &Arc<Frame>) -> io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
