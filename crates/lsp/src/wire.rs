//! Messages on a stream, and the errors that a response can carry.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, Notification};
use lsp_types::{MessageType, ShowMessageParams};
use parking_lot::Mutex;
use serde_json::{Value, json};
use symtrail_engine::Fault;

const MAX_MESSAGE_BYTES: u64 = 256 << 20;
const MAX_HEADER_BYTES: u64 = 64 << 10;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

pub struct Failure(pub ErrorCode, pub String);

impl Failure {
    pub fn invalid(message: impl ToString) -> Failure {
        Failure(ErrorCode::InvalidParams, message.to_string())
    }
}

impl From<symtrail_client::Error> for Failure {
    fn from(error: symtrail_client::Error) -> Failure {
        match error.fault() {
            Fault::BadRequest | Fault::NotFound => Failure::invalid(error),
            Fault::Unavailable => Failure(ErrorCode::RequestFailed, error.to_string()),
        }
    }
}

pub enum Received {
    Message(Message),
    /// With its id, or null.
    Malformed(Value, Failure),
    End,
}

/// The reader of `lsp_server` trusts any length, and cannot go on after a bad header.
pub fn receive(input: &mut impl BufRead) -> io::Result<Received> {
    let malformed =
        |message| Received::Malformed(Value::Null, Failure(ErrorCode::ParseError, message));
    let (mut length, mut has_header) = (None, false);
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(Received::End);
        }
        let line = String::from_utf8_lossy(line.trim_ascii()).to_ascii_lowercase();
        if line.is_empty() && has_header {
            break;
        }
        has_header |= !line.is_empty();
        // What is left of a body whose length was wrong stands before the next header.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok().filter(|length| *length <= MAX_MESSAGE_BYTES);
        }
    }
    let Some(length) = length else {
        return Ok(malformed(format!(
            "a message needs a Content-Length of up to {MAX_MESSAGE_BYTES}"
        )));
    };
    let mut body = Vec::new();
    input.by_ref().take(length).read_to_end(&mut body)?;
    let value: Value = match serde_json::from_slice(&body) {
        Ok(value) => value,
        Err(error) => return Ok(malformed(format!("the message is not JSON: {error}"))),
    };
    let (id, is_object) = (value["id"].clone(), value.is_object());
    Ok(match serde_json::from_value(value) {
        Ok(Message::Notification(_)) if !id.is_null() => not_a_message(id),
        Ok(message) if is_object => Received::Message(message),
        _ => not_a_message(id),
    })
}

fn not_a_message(id: Value) -> Received {
    let problem = "a request has a method, and a string or a 32-bit integer as its id";
    let id = if id.is_string() || id.is_number() { id } else { Value::Null };
    Received::Malformed(id, Failure(ErrorCode::InvalidRequest, problem.into()))
}

/// The editor's side of the stream. Once that is closed, the input ends too, so errors are dropped.
pub struct Editor(pub Mutex<Box<dyn Write + Send>>);

impl Editor {
    pub fn send(&self, message: impl Into<Message>) {
        message.into().write(&mut *self.0.lock()).ok();
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(Notification { method: method.into(), params });
    }

    pub fn show(&self, typ: MessageType, message: &str) {
        let message = format!("symtrail: {message}");
        self.notify("window/showMessage", json!(ShowMessageParams { typ, message }));
    }

    /// The id may be null, which a [`Message`] cannot hold.
    pub fn respond(&self, id: Value, result: Result<Value>) {
        let (key, value) = match result {
            Ok(result) => ("result", result),
            Err(Failure(code, message)) => {
                ("error", json!({ "code": code as i32, "message": message }))
            }
        };
        let body = json!({ "jsonrpc": "2.0", "id": id, key: value }).to_string();
        let mut out = self.0.lock();
        write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush()).ok();
    }
}
