//! Why a question about a symbol found nothing.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Result, Sink, Summary};
use symtrail_navigate::{Definitions, References};
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use crate::{Among, Complete, Form, Suggest};

const MAX_NEAR_NAMES: usize = 3;

/// Says whether a target is known, and if it is not, which names are near it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Diagnose {
    pub target: String,
    /// The name of the question that found nothing, such as `callers`.
    pub question: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Diagnosis {
    /// Whether the index has a symbol or a name that the target stands for.
    pub known: bool,
    /// If not, the names that may have been meant.
    pub near: Vec<String>,
    /// Both, as a sentence.
    pub text: String,
}

impl Diagnose {
    /// For any question that has a `target`.
    pub fn of<Q: Question>(question: &Q) -> Option<Diagnose> {
        let target = serde_json::to_value(question).ok()?.get("target")?.as_str()?.to_owned();
        Some(Diagnose { target, question: Q::NAME.into() })
    }

    fn near_names(&self, view: &View) -> Vec<String> {
        let form = Form { refs: self.target.clone(), ..Form::default() };
        let respelled = view.collect(&Suggest { form }).unwrap_or_default().0;
        let (text, page) = (self.target.clone(), Page::first(MAX_NEAR_NAMES));
        let completed =
            view.collect(&Complete { text, among: Among::Symbols, each_symbol: false, page });
        let completed = completed.unwrap_or_default().0.into_iter().filter_map(|it| it.symbol);
        let all = respelled.into_iter().map(|it| it.form.refs).chain(completed);
        all.filter(|name| *name != self.target && !name.is_empty())
            .unique()
            .take(MAX_NEAR_NAMES)
            .collect()
    }
}

impl Question for Diagnose {
    const NAME: &'static str = "diagnose";
    type Item = Diagnosis;

    fn answer(&self, view: &View, sink: Sink<Diagnosis>) -> Result<Summary> {
        let (target, page) = (&self.target, Page::first(1));
        let lack = match self.question.as_str() {
            name @ ("callers" | "callees" | "assignments") => format!("it has no {name}"),
            "references" => "none of its references fits".into(),
            "hierarchy" => "it has no such relatives".into(),
            _ => "nothing was found for it".into(),
        };
        let definition = view
            .collect(&Definitions { target: target.clone(), declarations: true, page })?
            .0
            .pop();
        let uses =
            References { target: target.clone(), unresolved: true, page, ..Default::default() };
        let is_place = target.rsplit(':').next().is_some_and(|it| it.parse::<u32>().is_ok());
        let (known, mut near) =
            (definition.is_some() || !view.collect(&uses)?.0.is_empty(), Vec::new());
        let text = match definition {
            Some(record) => {
                let named = record.named.as_ref();
                let kind = named.and_then(|it| it.kind).map_or("name", |kind| kind.name());
                let name = named.and_then(|it| it.symbol.as_ref()).unwrap_or(target);
                format!("the {kind} {name} is at {}:{}, but {lack}", record.path, record.line)
            }
            None if known => format!("{target} is used, but nothing in the index defines it"),
            None if is_place => format!("there is no name at {target}"),
            None => {
                near = self.near_names(view);
                let advice = if near.is_empty() {
                    String::new()
                } else {
                    format!("; did you mean {}?", near.join(" or "))
                };
                format!("nothing is called {target}{advice}")
            }
        };
        // Once the time is up, an empty list proves nothing.
        let sure =
            Vec::from_iter((!view.budget.is_spent()).then_some(Diagnosis { known, near, text }));
        Ok(crate::unless_late(Page::default().serve(sure, sink)?, view))
    }
}
