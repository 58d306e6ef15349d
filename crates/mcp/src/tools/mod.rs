//! The tools. Each is the type of its arguments, whose doc comments are what an agent reads.

mod files;
mod graph;
mod history;
mod search;
mod symbols;

use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use symtrail_client::Result;
use symtrail_engine::{Error, Scope};

use crate::listing::{ALLOWED_BYTES, Cursor, DEFAULT_BYTES, Listing};
use crate::query_client::QueryClient;

pub static TOOLS: [Entry; 12] = [
    entry::<search::Search>("search"),
    entry::<symbols::Definition>("definition"),
    entry::<symbols::References>("references"),
    entry::<symbols::Callers>("callers"),
    entry::<graph::CallPaths>("call_paths"),
    entry::<graph::Impact>("impact"),
    entry::<graph::Unused>("unused"),
    entry::<symbols::Hierarchy>("hierarchy"),
    entry::<files::Outline>("outline"),
    entry::<files::Read>("read"),
    entry::<search::Trail>("trail"),
    entry::<history::History>("history"),
];

pub trait Tool: Send {
    fn answer(&self, listing: &Listing) -> Result<String>;
}

fn refusal<T>(problem: impl Into<String>) -> Result<T> {
    Err(Error::BadRequest(problem.into()).into())
}

pub struct Entry {
    pub name: &'static str,
    pub describe: fn(&'static str) -> rmcp::model::Tool,
    parse: fn(Value) -> serde_json::Result<Box<dyn Tool>>,
}

const fn entry<T: Tool + JsonSchema + DeserializeOwned + 'static>(name: &'static str) -> Entry {
    Entry {
        name,
        describe: describe::<T>,
        parse: |it| Ok(Box::new(serde_json::from_value::<T>(it)?)),
    }
}

fn describe<T: JsonSchema>(name: &'static str) -> rmcp::model::Tool {
    // Some clients follow no references.
    let settings = SchemaSettings::draft2020_12()
        .with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    let schema = schema.ensure_object();
    schema.remove("title");
    let about = schema.remove("description").unwrap_or_default();
    let text = |about: &str| json!({ "type": "string", "description": about });
    let properties = &mut schema["properties"];
    properties["project"] = text("Only this project.");
    properties["rev"] = text("An indexed branch or tag.");
    properties["cursor"] = text("From the previous answer to the same call.");
    properties["max_bytes"] = json!({
        "type": "integer",
        "minimum": ALLOWED_BYTES.start(),
        "maximum": ALLOWED_BYTES.end(),
        "default": DEFAULT_BYTES,
    });
    let about = about.as_str().unwrap_or_default().replace('\n', " ");
    let annotations = ToolAnnotations::new().read_only(true).open_world(false);
    rmcp::model::Tool::new(name, about, std::mem::take(schema)).with_annotations(annotations)
}

/// A tool with its arguments, and those that every tool takes.
pub struct Invocation {
    tool: Box<dyn Tool>,
    project: Option<String>,
    rev: Option<String>,
    cursor: Cursor,
    most_bytes: usize,
}

fn take<T: DeserializeOwned>(arguments: &mut JsonObject, name: &str) -> Result<Option<T>, String> {
    let value = arguments.remove(name).unwrap_or_default();
    serde_json::from_value(value).map_err(|error| format!("bad {name}: {error}"))
}

impl Invocation {
    pub fn new(entry: &Entry, mut arguments: JsonObject) -> Result<Invocation, String> {
        // Some models fill in every argument.
        arguments.retain(|_, value| !value.is_null() && value != "");
        let most_bytes = take(&mut arguments, "max_bytes")?.unwrap_or(DEFAULT_BYTES);
        if !ALLOWED_BYTES.contains(&most_bytes) {
            let (least, most) = ALLOWED_BYTES.into_inner();
            return Err(format!("max_bytes must be from {least} to {most}"));
        }
        let cursor: Option<String> = take(&mut arguments, "cursor")?;
        Ok(Invocation {
            project: take(&mut arguments, "project")?,
            rev: take(&mut arguments, "rev")?,
            cursor: cursor.as_deref().map(str::parse).transpose()?.unwrap_or_default(),
            most_bytes,
            tool: (entry.parse)(arguments.into())
                .map_err(|error| format!("bad arguments: {error}"))?,
        })
    }

    pub fn scope(&self, default: &Scope) -> Scope {
        let projects = self.project.clone().map_or_else(|| default.projects.clone(), |it| vec![it]);
        Scope {
            projects,
            rev: self.rev.clone().or_else(|| default.rev.clone()),
            ..Scope::default()
        }
    }

    pub fn answer(&self, client: &QueryClient) -> Result<String, String> {
        let listing = Listing::new(client, self.cursor, self.most_bytes);
        listing.and_then(|listing| self.tool.answer(&listing)).map_err(|error| error.to_string())
    }
}
