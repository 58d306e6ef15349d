//! Tells the editor how the first indexing of a folder goes.

use std::time::Duration;

use lsp_server::Request;
use serde_json::{Value, json};
use symtrail_client::Workspace;

use crate::wire::{Editor, Level};

const PACE: Duration = Duration::from_millis(250);

/// Without a token, the editor hears only of failures.
pub fn report(editor: &Editor, workspace: &Workspace, token: Option<String>) {
    let Some(updater) = &workspace.updater else { return };
    let tell = |value: Value| {
        if token.is_some() {
            editor.notify("$/progress", json!({ "token": token, "value": value }));
        }
    };
    if let Some(token) = &token {
        let method = "window/workDoneProgress/create".into();
        editor.send(Request::new(token.clone().into(), method, json!({ "token": token })));
    }
    tell(json!({ "kind": "begin", "title": "Indexing", "percentage": 0 }));
    let mut highest = 0_u64;
    while !updater.settle(PACE) {
        if let Some(stage) = updater.statuses().into_iter().find_map(|status| status.stage) {
            // It must not fall, though each stage counts from nothing.
            highest = highest.max((stage.done * 100).checked_div(stage.total).unwrap_or(0).min(99));
            let message = format!("{}: {}", stage.project, stage.activity);
            tell(json!({ "kind": "report", "message": message, "percentage": highest }));
        }
    }
    tell(json!({ "kind": "end" }));
    for error in updater.statuses().into_iter().filter_map(|status| status.error) {
        editor.show(Level::Error, &error);
    }
}
