//! Runs the server: it listens, looks for new projects, reloads on a signal, and shuts down cleanly.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

use crate::tls::TlsListener;
use crate::{ConfigManager, Routes, ServerState};

/// How soon a new directory in a source root, or a project that another run has added, is noticed.
const REFRESH_INTERVAL: Duration = Duration::from_secs(3);

/// How soon a forge is listed once it is due.
const FORGE_INTERVAL: Duration = Duration::from_millis(500);

/// How long requests, and then updates, get to end.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);

/// Serves until the process is told to end. `announce` is called once signals are handled.
pub fn serve(
    manager: ConfigManager,
    base: String,
    routes: Routes,
    listener: TcpListener,
    announce: impl FnOnce(),
) -> io::Result<()> {
    let state = Arc::new(ServerState::new(manager, base, listener.local_addr()?));
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.enable_all().thread_stack_size(symtrail_engine::STACK_SIZE).build()?;
    let outcome = runtime.block_on(async {
        let end = handle_signals(&state)?;
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let service = state.clone().application(routes);
        let service = service.into_make_service_with_connect_info::<SocketAddr>();
        let (ending, ended) = oneshot::channel::<()>();
        let ended = async { _ = ended.await };
        let server = if state.manager.policy().config.server.tls.is_some() {
            let listener = TlsListener::new(listener, state.clone());
            let listener = listener.tap_io(|it| _ = it.get_ref().0.set_nodelay(true));
            tokio::spawn(axum::serve(listener, service).with_graceful_shutdown(ended).into_future())
        } else {
            let listener = listener.tap_io(|it| _ = it.set_nodelay(true));
            tokio::spawn(axum::serve(listener, service).with_graceful_shutdown(ended).into_future())
        };
        announce();
        let config = state.manager.policy().config.clone();
        let needs_login = config.login.as_ref().is_some_and(|login| login.required);
        if !state.on_loopback && config.access.is_open() && !needs_login {
            tracing::warn!("there are no access rules, so whoever can reach this address can read every project");
        }
        tokio::select! {
            () = end => tracing::info!("stopping"),
            () = repeat(&state, REFRESH_INTERVAL, ConfigManager::refresh) => {}
            () = repeat(&state, FORGE_INTERVAL, ConfigManager::list_forges) => {}
        }
        drop(ending);
        tokio::time::timeout(SHUTDOWN_TIMEOUT, server).await.ok();
        Ok(())
    });
    runtime.shutdown_background();
    state.manager.updater.iter().for_each(|updater| _ = updater.stop(SHUTDOWN_TIMEOUT));
    outcome
}

async fn repeat(state: &Arc<ServerState>, pause: Duration, work: fn(&ConfigManager)) {
    loop {
        tokio::time::sleep(pause).await;
        let state = state.clone();
        spawn_blocking(move || work(&state.manager)).await.ok();
    }
}

/// The returned future completes when the process is told to stop.
#[cfg(unix)]
fn handle_signals(state: &Arc<ServerState>) -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    // Without a file to read again, closing the terminal ends the server as it does any program.
    if state.manager.policy().config.path.is_some() {
        let (state, mut hangups) = (state.clone(), signal(SignalKind::hangup())?);
        tokio::spawn(async move {
            while hangups.recv().await.is_some() {
                let state = state.clone();
                spawn_blocking(move || state.manager.reload()).await.ok();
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
fn handle_signals(_: &Arc<ServerState>) -> io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
