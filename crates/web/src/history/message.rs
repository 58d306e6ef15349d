//! A commit's message as HTML, with links for the site's bug numbers and for URLs.

use std::fmt::Write;

use regex::Regex;
use symtrail_server::Site;

use crate::html::{escaped, push_text};

const URL: &str = r#"\bhttps?://[^\s<>"']*[^\s<>"'.,;:)\]]"#;

pub struct Linker {
    /// Each pattern with its URL, in which `$1` stands for the first group.
    rules: Vec<(Regex, String)>,
}

impl Linker {
    /// The settings have refused a bad pattern, and a URL whose scheme a message could choose.
    pub fn new(site: &Site) -> Linker {
        let rules = site.links.iter().map(|link| (link.pattern.as_str(), link.url.as_str()));
        let rules = [(URL, "$0")].into_iter().chain(rules);
        let rules =
            rules.filter_map(|(pattern, url)| Some((Regex::new(pattern).ok()?, url.into())));
        Linker { rules: rules.collect() }
    }

    pub fn html(&self, text: &str) -> String {
        let mut links = Vec::new();
        for (pattern, template) in &self.rules {
            for found in pattern.captures_iter(text) {
                let mut url = String::new();
                found.expand(template, &mut url);
                links.push((found.get_match().range(), url));
            }
        }
        links.sort_by_key(|(range, _)| range.start);
        let (mut html, mut done) = (String::new(), 0);
        for (range, url) in links {
            if range.start >= done && !range.is_empty() {
                push_text(&mut html, &text[done..range.start]);
                done = range.end;
                let (url, text) = (escaped(&url), escaped(&text[range]));
                let _ = write!(html, "<a href=\"{url}\" rel=\"noreferrer\">{text}</a>");
            }
        }
        push_text(&mut html, &text[done..]);
        html
    }
}
