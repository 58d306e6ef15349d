//! What `layout.html` shows around every page.

use axum::http::HeaderMap;
use itertools::Itertools;
use symtrail_engine::search::Form;
use symtrail_facts::Language;
use symtrail_server::{Banner, Group, RequestContext};

use crate::links::Link;
use crate::request::cookie;
use crate::{assets, html};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Default)]
pub struct Layout {
    pub base: String,
    pub site_title: String,
    pub theme: &'static str,
    pub all_banners: Vec<Banner>,
    /// Those that the reader may see.
    pub all_projects: Vec<String>,
    pub groups: Vec<Group>,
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

    pub fn ungrouped(&self) -> impl Iterator<Item = &String> {
        let is_grouped = |name: &String| self.groups.iter().any(|it| it.projects.contains(name));
        self.all_projects.iter().filter(move |name| !is_grouped(name))
    }

    pub fn projects_label(&self) -> String {
        match &self.projects[..] {
            [only] => only.clone(),
            some if some.is_empty() || some.len() == self.all_projects.len() => {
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
