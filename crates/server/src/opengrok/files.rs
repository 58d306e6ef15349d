//! `file/…` and `list`.

use axum::Json;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use symtrail_engine::browse::List;
use symtrail_engine::{File, OpenFile, Result, Scope, Text, View};
use symtrail_facts::text::Position;
use symtrail_facts::{Kind, Language, Role};

use super::{Parameters, locate};
use crate::{Failure, RequestContext};

async fn with_file<T: Send + 'static>(
    context: RequestContext,
    parameters: Parameters,
    read: impl FnOnce(File) -> Result<T> + Send + 'static,
) -> Result<T, Failure> {
    let path = parameters.path()?;
    let work = move |view: &View| {
        let (snapshot, inner) = locate(view, &path)?;
        read(snapshot.file_at(&inner)?.ok_or_else(|| view.no_path(&path))?)
    };
    context.run(Scope::default(), work).await
}

pub async fn content(
    context: RequestContext,
    parameters: Parameters,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let accepted = headers.get(header::ACCEPT).and_then(|it| it.to_str().ok()).unwrap_or("*/*");
    let (bytes, is_text, charset) = with_file(context, parameters, |file| {
        let (bytes, encodings) = (file.bytes()?, file.snapshot.settings().encodings()?);
        let is_text = !symtrail_facts::text::is_binary(&encodings.decode(file.path(), &bytes));
        Ok((bytes, is_text, encodings.of(file.path()).name().to_lowercase()))
    })
    .await?;
    let accepts = |kind: &str| accepted.contains(kind) || accepted.contains("*/*");
    let kind = match is_text && accepts("text/") {
        true => format!("text/plain; charset={charset}"),
        false if accepts("application/octet-stream") => "application/octet-stream".into(),
        false => {
            return Err(Failure::new(
                StatusCode::NOT_ACCEPTABLE,
                "ask for application/octet-stream",
            ));
        }
    };
    Ok(([(header::CONTENT_TYPE, kind)], bytes).into_response())
}

pub async fn genre(
    context: RequestContext,
    parameters: Parameters,
) -> Result<&'static str, Failure> {
    let header = with_file(context, parameters, |file| Ok(file.header)).await?;
    match header.language {
        _ if !header.has_text => Err(Failure::not_found("the file is not text")),
        Language::Jar | Language::Zip | Language::Tar | Language::Troff | Language::Mandoc => {
            Ok("XREFABLE")
        }
        _ => Ok("PLAIN"),
    }
}

pub async fn definitions(
    context: RequestContext,
    parameters: Parameters,
) -> Result<Json<Value>, Failure> {
    with_file(context, parameters, |file| {
        let (text, marks) = (file.text()?, file.marks()?);
        let made = file.made().into_iter().map(|it| (*it.declaration).clone());
        let declared = file.outline()?.into_iter().chain(made).filter(|it| it.role() == Role::Definition);
        let mut all: Vec<_> = declared.map(|it| (it.position, it.name, it.kind, it.container)).collect();
        for mark in marks.names.iter().filter(|it| it.is_local && it.role == Role::Definition) {
            let (position, name) = (text.line_index().position(mark.span.start), mark.span.of(&text));
            all.push((position, name.into(), mark.kind.unwrap_or(Kind::Local), "".into()));
        }
        all.sort();
        let entries = all.iter().map(|(position, name, kind, container)| {
            json!({
                "symbol": name,
                "type": kind,
                "line": position.line,
                "lineStart": position.column - 1,
                "lineEnd": position.column as usize - 1 + name.len(),
                "text": text.line(position.line),
                "signature": parameters_after(&text, *position, name).filter(|_| kind.is_callable() || *kind == Kind::Macro),
                "namespace": (!container.is_empty()).then_some(container),
            })
        });
        Ok(Json(entries.collect()))
    })
    .await
}

/// The parentheses that directly follow a name, on one line.
fn parameters_after(text: &Text, position: Position, name: &str) -> Option<String> {
    const MAX_BYTES: usize = 4096;
    let rest = text.get(text.line_index().offset(position)? as usize..)?.strip_prefix(name)?;
    let mut depth = 0;
    let end = rest.starts_with('(').then_some(rest)?.bytes().take(MAX_BYTES).position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    })?;
    Some(rest[..=end].split_whitespace().collect::<Vec<_>>().join(" "))
}

pub async fn list(context: RequestContext, parameters: Parameters) -> Result<Json<Value>, Failure> {
    let path = parameters.path()?;
    let work = move |view: &View| {
        let entry = |path: String, lines: Option<u32>, seconds: i64, size: Option<u64>| {
            json!({
                "path": path,
                "numLines": lines,
                "loc": null,
                "date": seconds.saturating_mul(1000),
                "description": null,
                "pathDescription": "",
                "isDirectory": size.is_none(),
                "size": size,
            })
        };
        if path.trim_matches('/').is_empty() {
            let roots = view.snapshots().iter();
            return Ok(roots
                .map(|it| entry(format!("/{}", it.project), None, it.revision.indexed_at, None))
                .collect());
        }
        let (snapshot, path) = locate(view, &path)?;
        let own = view.with_scope(&Scope::of(&snapshot.project, None))?;
        let (children, _) = own.collect(&List { path, ..List::default() })?;
        let entries = children.into_iter().filter(|child| child.files > 0).map(|child| {
            let (path, size) = (
                format!("/{}/{}", child.project, child.path),
                (!child.is_directory).then_some(child.size),
            );
            entry(path, child.lines, child.modified.unwrap_or(snapshot.revision.indexed_at), size)
        });
        Ok(entries.collect())
    };
    context.run(Scope::default(), work).await.map(Json)
}
