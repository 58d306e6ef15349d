//! Reads the messages of one connection, from `initialize` to `exit`.
//! Each request is answered on a thread of its own.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use lsp_types::{
    MessageType, OneOf, ServerCapabilities, TextDocumentSyncKind, TextDocumentSyncOptions,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use symtrail_client::Workspace;
use symtrail_engine::{Budget, STACK_SIZE};

use crate::buffers::{Buffer, Buffers};
use crate::folders::{Folder, real};
use crate::request::{ClientCapabilities, LspRequest};
use crate::wire::{Editor, Failure, Received, Result, receive};
use crate::{hierarchies, inlay_hints, navigation, outlines, progress};
use symtrail_exchange::uri;

const MAX_REQUESTS: usize = 256;
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

/// Opens the index of one of the editor's folders, or, given none, that of the current directory.
pub type Opener<'a> = &'a dyn Fn(Option<&Path>) -> Result<Workspace, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    AfterShutdown,
    Abrupt,
}

type Handler = fn(&LspRequest, &Value) -> Result<Value>;

fn handler(method: &str) -> Option<Handler> {
    Some(match method {
        "textDocument/definition" => navigation::definition,
        "textDocument/declaration" => navigation::declaration,
        "textDocument/typeDefinition" => navigation::type_definition,
        "textDocument/implementation" => navigation::implementation,
        "textDocument/references" => navigation::references,
        "textDocument/documentHighlight" => navigation::highlights,
        "textDocument/hover" => navigation::hover,
        "textDocument/documentSymbol" => outlines::document_symbols,
        "textDocument/inlayHint" => inlay_hints::inlay_hints,
        "workspace/symbol" => outlines::workspace_symbols,
        "textDocument/prepareCallHierarchy" => hierarchies::prepare_calls,
        "callHierarchy/incomingCalls" => hierarchies::incoming_calls,
        "callHierarchy/outgoingCalls" => hierarchies::outgoing_calls,
        "textDocument/prepareTypeHierarchy" => hierarchies::prepare_types,
        "typeHierarchy/supertypes" => hierarchies::supertypes,
        "typeHierarchy/subtypes" => hierarchies::subtypes,
        _ => return None,
    })
}

fn server_capabilities(client: ClientCapabilities) -> Value {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..<_>::default()
    };
    let mut capabilities = json!(ServerCapabilities {
        position_encoding: Some(client.encoding.name().into()),
        text_document_sync: Some(sync.into()),
        definition_provider: Some(OneOf::Left(true)),
        declaration_provider: Some(lsp_types::DeclarationCapability::Simple(true)),
        type_definition_provider: Some(true.into()),
        implementation_provider: Some(true.into()),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        inlay_hint_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        call_hierarchy_provider: Some(true.into()),
        ..<_>::default()
    });
    // `lsp_types` has no field for this one.
    capabilities["typeHierarchyProvider"] = true.into();
    capabilities
}

struct Session<'a> {
    editor: Arc<Editor>,
    open: Opener<'a>,
    /// None before `initialize`.
    capabilities: Option<ClientCapabilities>,
    is_shut_down: bool,
    folders: Vec<Arc<Folder>>,
    buffers: Buffers,
    /// Whoever takes a request from here sends its response.
    pending: Arc<Mutex<HashMap<RequestId, Budget>>>,
    workers: Vec<thread::JoinHandle<()>>,
}

/// Serves until `exit`, or the end of the input.
pub fn serve(
    mut input: impl BufRead,
    output: impl Write + Send + 'static,
    open: Opener,
) -> io::Result<Ending> {
    let mut session = Session {
        editor: Arc::new(Editor(Mutex::new(Box::new(output)))),
        open,
        capabilities: None,
        is_shut_down: false,
        folders: Vec::new(),
        buffers: Buffers::new(),
        pending: Arc::default(),
        workers: Vec::new(),
    };
    loop {
        match receive(&mut input)? {
            // A script that has piped its requests in still gets the responses.
            Received::End => {
                session.workers.drain(..).for_each(|worker| _ = worker.join());
                break;
            }
            Received::Malformed(id, failure) => session.editor.respond(id, Err(failure)),
            Received::Message(Message::Notification(it)) if it.method == "exit" => break,
            Received::Message(Message::Notification(notification)) => {
                session.notification(notification)
            }
            Received::Message(Message::Request(request)) => session.request(request),
            Received::Message(Message::Response(_)) => {}
        }
    }
    Ok(if session.is_shut_down { Ending::AfterShutdown } else { Ending::Abrupt })
}

impl Session<'_> {
    fn request(&mut self, request: Request) {
        let refusal = |code, message: &str| Err(Failure(code, message.to_owned()));
        let (id, method) = (json!(request.id), request.method.as_str());
        let result = match (method, self.capabilities, handler(method)) {
            _ if self.is_shut_down => refusal(ErrorCode::InvalidRequest, "the server is shut down"),
            ("initialize", None, _) => self.initialize(&request.params),
            (_, None, _) => refusal(ErrorCode::ServerNotInitialized, "`initialize` comes first"),
            ("initialize", ..) => refusal(ErrorCode::InvalidRequest, "`initialize` comes once"),
            ("shutdown", ..) => {
                self.shut_down();
                Ok(Value::Null)
            }
            (_, _, None) => refusal(ErrorCode::MethodNotFound, &format!("there is no {method}")),
            (_, Some(capabilities), Some(handler)) => {
                match self.start(capabilities, handler, request) {
                    Ok(()) => return,
                    Err(failure) => Err(failure),
                }
            }
        };
        self.editor.respond(id, result);
    }

    fn initialize(&mut self, params: &Value) -> Result<Value> {
        let listed = params["workspaceFolders"].as_array().into_iter().flatten();
        let path = |uri: &Value| uri::path(uri.as_str()?);
        let mut roots: Vec<PathBuf> = listed.filter_map(|folder| path(&folder["uri"])).collect();
        if roots.is_empty() {
            roots.extend(
                path(&params["rootUri"])
                    .or(params["rootPath"].as_str().and_then(|it| std::path::absolute(it).ok())),
            );
        }
        let folder = |root: Option<PathBuf>| {
            let workspace = (self.open)(root.as_deref().map(real).as_deref());
            let workspace = workspace.map_err(|error| Failure(ErrorCode::RequestFailed, error))?;
            Ok(Arc::new(Folder::new(root.unwrap_or_else(|| real(Path::new("."))), workspace)))
        };
        let roots =
            if roots.is_empty() { vec![None] } else { roots.into_iter().map(Some).collect() };
        let (folders, mut failures): (Vec<_>, Vec<Failure>) =
            roots.into_iter().map(folder).partition_result();
        if folders.is_empty() {
            return Err(failures.swap_remove(0));
        }
        for Failure(_, cause) in failures {
            self.editor.show(MessageType::WARNING, &format!("a folder is left out: {cause}"));
        }
        self.folders = folders;
        let capabilities = *self.capabilities.insert(ClientCapabilities::with(params));
        let server = json!({ "name": "symtrail", "version": env!("CARGO_PKG_VERSION") });
        Ok(json!({ "capabilities": server_capabilities(capabilities), "serverInfo": server }))
    }

    /// Earlier requests are answered first, if they can be soon.
    fn shut_down(&mut self) {
        self.is_shut_down = true;
        let deadline = Instant::now() + SHUTDOWN_TIMEOUT;
        while self.workers.iter().any(|it| !it.is_finished()) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
        for (id, budget) in self.pending.lock().drain() {
            budget.cancel();
            let failure = Failure(ErrorCode::ServerCancelled, "the server is shut down".into());
            self.editor.respond(json!(id), Err(failure));
        }
        self.folders.iter().for_each(|folder| folder.workspace.stop());
    }

    fn start(
        &mut self,
        capabilities: ClientCapabilities,
        handler: Handler,
        request: Request,
    ) -> Result<()> {
        let Request { id, params, .. } = request;
        let (budget, pending) = (Budget::default(), self.pending.clone());
        self.workers.retain(|worker| !worker.is_finished());
        if self.workers.len() >= MAX_REQUESTS {
            let problem = format!("{MAX_REQUESTS} requests are being answered already");
            return Err(Failure(ErrorCode::ServerCancelled, problem));
        }
        let mut waiting = self.pending.lock();
        if waiting.contains_key(&id) {
            return Err(Failure(ErrorCode::InvalidRequest, format!("the id {id} is in use")));
        }
        let request = LspRequest {
            editor: self.editor.clone(),
            capabilities,
            folders: self.folders.clone(),
            buffers: self.buffers.clone(),
            budget: budget.clone(),
        };
        let own = id.clone();
        let answer = move || {
            let failed = |_| {
                Err(Failure(
                    ErrorCode::InternalError,
                    "the server's log says where it failed".into(),
                ))
            };
            let result = catch_unwind(AssertUnwindSafe(|| handler(&request, &params)));
            if pending.lock().remove(&own).is_some() {
                request.editor.respond(json!(own), result.unwrap_or_else(failed));
            }
        };
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn(answer);
        self.workers.push(worker.map_err(|it| Failure(ErrorCode::InternalError, it.to_string()))?);
        waiting.insert(id, budget);
        Ok(())
    }

    fn notification(&mut self, Notification { method, params }: Notification) {
        let Some(capabilities) = self.capabilities else { return };
        match method.as_str() {
            "initialized" => {
                for (number, folder) in self.folders.iter().cloned().enumerate() {
                    let token = capabilities.shows_progress.then(|| format!("indexing-{number}"));
                    let editor = self.editor.clone();
                    thread::spawn(move || progress::report(&editor, &folder.workspace, token));
                }
            }
            "$/cancelRequest" => {
                let id: Option<RequestId> = serde_json::from_value(params["id"].clone()).ok();
                if let Some(budget) = id.and_then(|id| self.pending.lock().remove(&id)) {
                    budget.cancel();
                    let failure = Failure(ErrorCode::RequestCanceled, "it was cancelled".into());
                    self.editor.respond(params["id"].clone(), Err(failure));
                }
            }
            _ => {
                let event = method.strip_prefix("textDocument/");
                if event.is_some_and(|event| self.track_buffer(event, &params).is_none()) {
                    self.editor.show(MessageType::WARNING, &format!("{method} was malformed"));
                }
            }
        }
    }

    /// None if the event cannot be understood.
    fn track_buffer(&mut self, event: &str, params: &Value) -> Option<()> {
        let uri = params["textDocument"]["uri"].as_str()?.to_owned();
        let Some(path) = uri::path(&uri).as_deref().map(real) else { return Some(()) };
        match event {
            "didOpen" => {
                let buffer = Buffer::opened(uri, &path, params["textDocument"]["text"].as_str()?);
                self.buffers.insert(path, buffer);
            }
            "didChange" => {
                let Some(last) = params["contentChanges"].as_array()?.last() else {
                    return Some(());
                };
                let text = last["text"].as_str().filter(|_| last["range"].is_null())?;
                self.buffers.insert(path, Buffer::changed(uri, text));
            }
            "didClose" => drop(self.buffers.remove(&path)),
            "didSave" => {
                let updaters = self.folders.iter().flat_map(|folder| &folder.workspace.updater);
                updaters.for_each(|updater| updater.touch(&path));
            }
            _ => {}
        }
        Some(())
    }
}
