//! What `layout.html` shows around every page.

use std::collections::HashSet;

use axum::http::HeaderMap;
use itertools::Itertools;
use symtrail_engine::search::Form;
use symtrail_facts::Language;
use symtrail_server::{Account, Banner, Group, RequestContext};

use crate::links::Link;
use crate::request::cookie;
use crate::{assets, html};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Every page has the picker, so its list must not grow with the number of projects.
pub const MAX_LISTED_PROJECTS: usize = 200;

#[derive(Clone, Default)]
pub struct Layout {
    pub base: String,
    pub site_title: String,
    pub theme: &'static str,
    pub all_banners: Vec<Banner>,
    /// Those that the reader may see, but no more than [`MAX_LISTED_PROJECTS`].
    pub all_projects: Vec<String>,
    /// Whether there are more. The picker then fetches the list when its filter is used.
    pub has_more_projects: bool,
    pub groups: Vec<Group>,
    pub account: Account,
    pub title: String,

    /// What the search form starts with. With no projects, it searches all.
    pub form: Form,
    pub projects: Vec<String>,
    pub rev: Option<String>,
    /// The directory that the form offers to keep to, with its project.
    pub directory: String,
    pub is_within: bool,
    pub is_by_shape: bool,
    /// Further parameters that the form passes on.
    pub kept: Vec<(String, String)>,

    /// The bar below the search form, which a page without crumbs lacks.
    pub crumbs: Vec<Link>,
    pub revisions: Vec<Link>,
    pub facts: Vec<String>,
    pub actions: Vec<Link>,
}

impl Layout {
    pub fn new(context: &RequestContext, headers: &HeaderMap) -> Layout {
        let (site, chosen) = (context.site(), cookie(headers, "symtrail-theme"));
        let theme = ["light", "dark"].into_iter().find(|it| chosen.as_deref() == Some(it));
        let indexing = context.indexing().map(|stage| {
            let progress = match stage.total {
                0 => String::new(),
                total => format!(", {} of {}", html::grouped(stage.done), html::grouped(total)),
            };
            let text = format!("Indexing {}: {}{progress}.", stage.project, stage.activity);
            Banner { text, level: "info".into(), projects: Vec::new() }
        });
        Layout {
            base: context.base.clone(),
            site_title: site.title.clone(),
            account: site.account.clone(),
            groups: site.groups.clone(),
            theme: theme.unwrap_or("system"),
            all_banners: site.banners.iter().cloned().chain(indexing).collect(),
            ..Layout::default()
        }
    }

    pub fn titled(&self, title: &str) -> Layout {
        Layout { title: title.to_owned(), ..self.clone() }
    }

    /// `level` is `info` or `warning`.
    pub fn add_banner(&mut self, level: &str, text: String) {
        self.all_banners.push(Banner { text, level: level.into(), projects: Vec::new() });
    }

    pub fn asset(&self, name: &str) -> String {
        format!("{}/assets/{}/{name}", self.base, *assets::VERSION)
    }

    pub fn banners(&self) -> impl Iterator<Item = &Banner> {
        self.all_banners.iter().filter(|banner| {
            banner.projects.is_empty()
                || banner.projects.iter().any(|it| self.projects.contains(it))
        })
    }

    /// Lists the picker's choices, each with whether it is chosen. No chosen project is left out.
    pub fn project_choices(&self) -> impl Iterator<Item = (&String, bool)> {
        let chosen: HashSet<&String> = self.projects.iter().collect();
        let first = self.projects.iter().filter(|_| self.has_more_projects);
        first.chain(&self.all_projects).unique().map(move |name| (name, chosen.contains(name)))
    }

    pub fn projects_label(&self) -> String {
        match &self.projects[..] {
            [only] => only.clone(),
            some if some.is_empty()
                || !self.has_more_projects && some.len() == self.all_projects.len() =>
            {
                "All projects".into()
            }
            some => html::count(some.len() as u64, "project"),
        }
    }

    pub fn has_fields(&self) -> bool {
        let Form { defs, refs, path, hist, file_type, .. } = &self.form;
        [defs, refs, path, hist, file_type].iter().any(|text| !text.is_empty())
    }

    /// The choices of the type box, with whether each is chosen.
    pub fn types(&self) -> impl Iterator<Item = (&str, bool)> {
        let chosen = self.form.file_type.as_str();
        let known = Language::ALL.iter().map(|language| language.type_name());
        let names = known.chain([chosen]).filter(|name| !name.is_empty()).sorted().dedup();
        names.map(move |name| (name, name == chosen))
    }
}
