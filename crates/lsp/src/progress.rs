//! Tells the editor how the first indexing of a folder goes.

use std::time::Duration;

use lsp_server::Request;
use lsp_types::{MessageType, WorkDoneProgress, WorkDoneProgressBegin, WorkDoneProgressReport};
use serde_json::json;
use symtrail_client::Workspace;

use crate::wire::Editor;

const REPORT_INTERVAL: Duration = Duration::from_millis(250);

/// Without a token, the editor hears only of failures.
pub fn report(editor: &Editor, workspace: &Workspace, token: Option<String>) {
    let Some(updater) = &workspace.updater else { return };
    let send = |value: WorkDoneProgress| {
        if token.is_some() {
            editor.notify("$/progress", json!({ "token": token, "value": value }));
        }
    };
    if let Some(token) = &token {
        let method = "window/workDoneProgress/create".into();
        editor.send(Request::new(token.clone().into(), method, json!({ "token": token })));
    }
    let begin =
        WorkDoneProgressBegin { title: "Indexing".into(), percentage: Some(0), ..<_>::default() };
    send(WorkDoneProgress::Begin(begin));
    let mut highest = 0_u64;
    while !updater.settle(REPORT_INTERVAL) {
        if let Some(stage) = updater.statuses().into_iter().find_map(|status| status.stage) {
            // It must not fall, though each stage counts from nothing.
            highest = highest.max((stage.done * 100).checked_div(stage.total).unwrap_or(0).min(99));
            let message = format!("{}: {}", stage.project, stage.activity);
            let (message, percentage) = (Some(message), Some(highest as u32));
            send(WorkDoneProgress::Report(WorkDoneProgressReport {
                message,
                percentage,
                cancellable: None,
            }));
        }
    }
    send(WorkDoneProgress::End(<_>::default()));
    for error in updater.statuses().into_iter().filter_map(|status| status.error) {
        editor.show(MessageType::ERROR, &error);
    }
}
