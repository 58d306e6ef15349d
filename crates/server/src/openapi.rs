//! The OpenAPI description of the native API, made from the types of the questions.

use serde_json::{Map, Value, json};
use symtrail_engine::{Question, Service, Summary};
use utoipa::ToSchema;

use crate::native::{NDJSON, PREFIX, RequestOptions};

#[derive(Default)]
struct Description {
    paths: Map<String, Value>,
    schemas: Map<String, Value>,
}

impl Description {
    /// Adds a type and those in it, and returns a reference to it.
    fn schema<T: ToSchema>(&mut self) -> Value {
        let mut schemas = vec![(T::name().into_owned(), T::schema())];
        T::schemas(&mut schemas);
        for (name, schema) in schemas {
            let earlier = self.schemas.insert(name.clone(), json!(schema));
            debug_assert!(
                earlier.is_none_or(|it| it == json!(schema)),
                "two types are called {name}"
            );
        }
        json!({ "$ref": format!("#/components/schemas/{}", T::name()) })
    }

    fn operation(&mut self, name: &str, about: Value, question: Value, item: Value) {
        let (options, summary) = (self.schema::<RequestOptions>(), self.schema::<Summary>());
        let object = |properties: Value| {
            let required: Vec<_> = properties.as_object().into_iter().flat_map(Map::keys).collect();
            json!({ "type": "object", "required": required, "properties": properties })
        };
        let text = json!({ "type": "string" });
        let whole =
            object(json!({ "items": { "type": "array", "items": item }, "summary": summary }));
        let lines =
            [json!({ "item": item }), json!({ "summary": summary }), json!({ "error": text })];
        let operation = json!({
            "operationId": name,
            "description": about.as_str().unwrap_or(name),
            "requestBody": {
                "required": true,
                "content": { "application/json": { "schema": { "allOf": [question, options] } } },
            },
            "responses": {
                "200": {
                    "description": "The items and a summary; as NDJSON, a line for each.",
                    "content": {
                        "application/json": { "schema": whole },
                        NDJSON: { "schema": { "oneOf": lines.map(object) } },
                    },
                },
                "default": {
                    "description": "Why there is no answer.",
                    "content": { "application/json": { "schema": object(json!({ "message": text })) } },
                },
            },
        });
        self.paths.insert(format!("{PREFIX}/{name}"), json!({ "post": operation }));
    }
}

impl Service for Description {
    fn offer<Q: Question>(&mut self) {
        let (question, item) = (self.schema::<Q>(), self.schema::<Q::Item>());
        self.operation(Q::NAME, json!(Q::schema())["description"].take(), question, item);
    }
}

pub fn description(base: &str) -> Value {
    let mut description = Description::default();
    symtrail_engine::each_question(&mut description);
    json!({
        "openapi": "3.1.0",
        "info": { "title": "symtrail", "version": env!("CARGO_PKG_VERSION") },
        "servers": [{ "url": if base.is_empty() { "/" } else { base } }],
        "security": [{}, { "token": [] }],
        "paths": description.paths,
        "components": {
            "schemas": description.schemas,
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
        },
    })
}
