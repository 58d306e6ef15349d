//! Renders a directory's README. Its own HTML is shown as text, and it loads nothing from elsewhere.

use percent_encoding::percent_decode_str;
use pulldown_cmark::{CowStr, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use crate::html::escaped;
use crate::links::{Links, encoded};

/// A larger one is left to its own page.
pub const LARGEST: u64 = 1 << 20;

/// Lower ranks are preferred; none if the file is no README.
pub fn rank(name: &str) -> Option<usize> {
    let names = ["readme.md", "readme.markdown", "readme", "readme.txt", "readme.rst"];
    names.iter().position(|known| known.eq_ignore_ascii_case(name))
}

pub fn render(links: Links, path: &str, text: &str) -> String {
    let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
    if rank(name).is_none_or(|rank| rank > 1) {
        return format!("<pre class=\"plain\">{}</pre>", escaped(text));
    }
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    let destination = |route: &str, url: &str| destination(links, route, directory, url);
    let mut events: Vec<Event> = Vec::new();
    // For each open image, whether it has become its description.
    let (mut is_replaced, mut heading) = (Vec::new(), 0);
    for mut event in Parser::new_ext(text, options) {
        match &mut event {
            Event::Html(html) | Event::InlineHtml(html) if html.starts_with("<!--") => continue,
            Event::Html(html) | Event::InlineHtml(html) => event = Event::Text(html.clone()),
            Event::Start(Tag::HtmlBlock) => event = Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => event = Event::End(TagEnd::Paragraph),
            Event::Start(Tag::Link { link_type, dest_url, .. })
                if *link_type != LinkType::Email =>
            {
                *dest_url = destination("xref", dest_url).into();
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                is_replaced.push(is_external(dest_url));
                if is_external(dest_url) {
                    continue;
                }
                *dest_url = destination("raw", dest_url).into();
            }
            Event::End(TagEnd::Image) if is_replaced.pop() == Some(true) => continue,
            Event::Start(Tag::Heading { level, .. }) => {
                (heading, *level) = (events.len(), demoted(*level));
            }
            Event::End(TagEnd::Heading(level)) => {
                let slug = slug(&events[heading..]);
                if let Some(Event::Start(Tag::Heading { id, .. })) = events.get_mut(heading) {
                    *id = Some(slug);
                }
                *level = demoted(*level);
            }
            _ => {}
        }
        events.push(event);
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    html
}

/// The page has its own first heading.
fn demoted(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 1).unwrap_or(level)
}

/// As forges name headings, behind a prefix that keeps them apart from the page's own ids.
fn slug(heading: &[Event]) -> CowStr<'static> {
    let texts = heading.iter().filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.to_lowercase().replace(' ', "-")),
        _ => None,
    });
    let mut slug: String = texts.collect();
    slug.retain(|it| it.is_alphanumeric() || "-_".contains(it));
    format!("readme-{slug}").into()
}

fn is_external(url: &str) -> bool {
    url.starts_with("//") || url.split(['/', '#', '?']).next().is_some_and(|it| it.contains(':'))
}

fn destination(links: Links, route: &str, directory: &str, url: &str) -> String {
    if is_external(url) {
        let is_safe = ["http://", "https://", "mailto:", "//"].iter().any(|it| url.starts_with(it));
        return if is_safe { url } else { "#" }.to_owned();
    }
    let (path, fragment) = url.split_once('#').unwrap_or((url, ""));
    let path = percent_decode_str(path.split('?').next().unwrap_or(path)).decode_utf8_lossy();
    if path.is_empty() {
        return format!("#readme-{}", encoded(fragment));
    }
    let start = if path.starts_with('/') { "" } else { directory };
    let mut names = Vec::new();
    for name in start.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    let href = links.to(route, &names.join("/"));
    match fragment.strip_prefix('L').and_then(|line| line.parse::<u32>().ok()) {
        Some(line) => format!("{href}#{line}"),
        None => href,
    }
}
