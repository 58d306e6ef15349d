//! The tools. Each is the type of its arguments, whose doc comments are what an agent reads.

mod files;
mod graph;
mod history;
mod reading;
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

pub static TOOLS: [Entry; 15] = [
    entry::<search::Search>("search"),
    entry::<search::Match>("match"),
    entry::<search::Message>("message"),
    entry::<symbols::Definition>("definition"),
    entry::<symbols::References>("references"),
    entry::<symbols::Callers>("callers"),
    entry::<graph::CallPaths>("call_paths"),
    entry::<graph::Impact>("impact"),
    entry::<graph::Unused>("unused"),
    entry::<symbols::Hierarchy>("hierarchy"),
    entry::<files::Outline>("outline"),
    entry::<files::Read>("read"),
    entry::<reading::Explain>("explain"),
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
    let properties = &mut schema["properties"];
    properties.as_object_mut().into_iter().flat_map(|all| all.values_mut()).for_each(simplify);
    // The server's instructions explain these once, in place of once for each tool.
    for name in ["project", "rev", "cursor"] {
        properties[name] = json!({ "type": "string" });
    }
    properties["max_bytes"] = json!({ "type": "integer" });
    let about = about.as_str().unwrap_or_default().replace('\n', " ");
    let annotations = ToolAnnotations::new().read_only(true).open_world(false);
    rmcp::model::Tool::new(name, about, std::mem::take(schema)).with_annotations(annotations)
}

/// Some clients refuse a list of types, a null in an enum, or a format that they do not know. An
/// argument that may be null is simply one that is not required.
fn simplify(property: &mut Value) {
    let Some(property) = property.as_object_mut() else { return };
    property.retain(|key, _| !matches!(key.as_str(), "format" | "minimum" | "default"));
    if let Some(Value::Array(types)) = property.get("type") {
        let only = types.iter().find(|it| *it != "null").cloned().unwrap_or_default();
        property["type"] = only;
    }
    if let Some(Value::Array(values)) = property.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::String(about)) = property.get_mut("description") {
        *about = about.replace('\n', " ");
    }
}

/// A tool with its arguments, and those that every tool takes.
pub struct Invocation {
    tool: Box<dyn Tool>,
    project: Option<String>,
    rev: Option<String>,
    cursor: Cursor,
    max_bytes: usize,
}

fn take<T: DeserializeOwned>(arguments: &mut JsonObject, name: &str) -> Result<Option<T>, String> {
    let value = arguments.remove(name).unwrap_or_default();
    serde_json::from_value(value).map_err(|error| format!("bad {name}: {error}"))
}

impl Invocation {
    pub fn new(entry: &Entry, mut arguments: JsonObject) -> Result<Invocation, String> {
        // Some models fill in every argument.
        arguments.retain(|_, value| !value.is_null() && value != "");
        let max_bytes = take(&mut arguments, "max_bytes")?.unwrap_or(DEFAULT_BYTES);
        if !ALLOWED_BYTES.contains(&max_bytes) {
            let (least, most) = ALLOWED_BYTES.into_inner();
            return Err(format!("max_bytes must be from {least} to {most}"));
        }
        let cursor: Option<String> = take(&mut arguments, "cursor")?;
        Ok(Invocation {
            project: take(&mut arguments, "project")?,
            rev: take(&mut arguments, "rev")?,
            cursor: cursor.as_deref().map(str::parse).transpose()?.unwrap_or_default(),
            max_bytes,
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
        let listing = Listing::new(client, self.cursor, self.max_bytes);
        listing.and_then(|listing| self.tool.answer(&listing)).map_err(|error| error.to_string())
    }
}
