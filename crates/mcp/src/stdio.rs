//! One message a line on stdio. The library's own transport drops a malformed line without a word.

use std::future::ready;
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde::Deserialize;
use serde_json::{Value, json};
use symtrail_client::Workspace;
use tokio::sync::mpsc;

use crate::handler::Handler;

const LONGEST_LINE: usize = 4 << 20;

struct Lines(mpsc::Receiver<ClientJsonRpcMessage>);

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + 'static {
        ready(write(&json!(message)))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write(message: &Value) -> io::Result<()> {
    io::stdout().lock().write_all(format!("{message}\n").as_bytes())
}

fn refuse(id: &Value, code: ErrorCode, message: &str) -> io::Result<()> {
    let id = if id.is_string() || id.is_number() { id } else { &Value::Null };
    write(&json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code.0, "message": message } }))
}

fn read(messages: &mpsc::Sender<ClientJsonRpcMessage>) -> io::Result<()> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    while input.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut line)? > 0 {
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if line.len() == LONGEST_LINE && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            let problem = format!("a message has at most {LONGEST_LINE} bytes");
            refuse(&Value::Null, ErrorCode::INVALID_REQUEST, &problem)?;
        } else if !text.is_empty() {
            pass_on(text, messages)?;
        }
        line.clear();
    }
    Ok(())
}

fn pass_on(text: &[u8], messages: &mpsc::Sender<ClientJsonRpcMessage>) -> io::Result<()> {
    let value: Value = match serde_json::from_slice(text) {
        Ok(value) => value,
        Err(error) => {
            return refuse(
                &Value::Null,
                ErrorCode::PARSE_ERROR,
                &format!("it is not JSON: {error}"),
            );
        }
    };
    match ClientJsonRpcMessage::deserialize(&value) {
        // This server asks nothing, so there is nothing to respond to.
        Ok(ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)) => Ok(()),
        Ok(message) => messages.blocking_send(message).map_err(io::Error::other),
        Err(_) => {
            refuse(&value["id"], ErrorCode::INVALID_REQUEST, "it is not a JSON-RPC 2.0 request")
        }
    }
}

/// Serves until the input ends.
pub fn serve_stdio(workspace: Workspace, timeout: Option<Duration>) -> io::Result<()> {
    let (workspace, (sender, receiver)) = (Arc::new(workspace), mpsc::channel(16));
    std::thread::spawn(move || read(&sender));
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().thread_stack_size(symtrail_engine::STACK_SIZE).build()?;
    let outcome = runtime.block_on(async {
        match Handler::Stdio(workspace.clone(), timeout).serve(Lines(receiver)).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    });
    workspace.stop();
    runtime.shutdown_background();
    outcome
}
