//! Renders a directory's README. Only harmless HTML is kept, and nothing is loaded from elsewhere.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::html::escaped;
use crate::links::{Links, encoded};
use crate::params::Params;

/// An HTML parser takes time with the square of the nesting, so past these the text is shown plain.
const MAX_NESTING: usize = 64;
const MAX_HTML_TAGS: usize = 5000;
/// Keeps the README's anchors apart from the page's own ids.
const ID_PREFIX: &str = "readme-";
/// A larger one is left to its own page.
pub const MAX_BYTES: u64 = 1 << 20;

/// Lower ranks are preferred; none if the file is no README.
pub fn rank(name: &str) -> Option<usize> {
    let names = ["readme.md", "readme.markdown", "readme", "readme.txt", "readme.rst"];
    names.iter().position(|known| known.eq_ignore_ascii_case(name))
}

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(
        text,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES,
    )
}

fn is_markdown(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, it)| ["md", "markdown"].contains(&&*it.to_lowercase()))
}

pub fn render(links: Links, path: &str, text: &str) -> String {
    let directory = path.rsplit_once('/').map_or("", |(directory, _)| directory);
    match is_markdown(path).then(|| as_html(text)).flatten() {
        Some(html) => sanitised(&html, links, directory),
        None => format!("<pre class=\"plain\">{}</pre>", escaped(text)),
    }
}

/// Returns `None` past the limits.
fn as_html(text: &str) -> Option<String> {
    let mut events: Vec<Event> = Vec::new();
    // For each open image, whether it has become its description.
    let (mut is_replaced, mut heading, mut depth, mut tags) = (Vec::new(), 0, 0, 0);
    for mut event in parser(text) {
        depth = depth + usize::from(matches!(event, Event::Start(_)))
            - usize::from(matches!(event, Event::End(_)));
        if depth > MAX_NESTING || tags > MAX_HTML_TAGS {
            return None;
        }
        match &mut event {
            // The sanitiser would drop a script without a trace, so it is shown as text instead.
            Event::Html(html) | Event::InlineHtml(html) => {
                tags += html.matches('<').count();
                *html =
                    html.replace("<script", "&lt;script").replace("</script", "&lt;/script").into();
            }
            Event::Start(Tag::Link { dest_url, .. })
                if is_external(dest_url) && !is_safe(dest_url) =>
            {
                *dest_url = "#".into();
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                is_replaced.push(is_external(dest_url));
                if is_external(dest_url) {
                    continue;
                }
            }
            Event::End(TagEnd::Image) if is_replaced.pop() == Some(true) => continue,
            Event::Start(Tag::Heading { level, .. }) => {
                (heading, *level) = (events.len(), demoted(*level));
            }
            Event::End(TagEnd::Heading(level)) => {
                let slug = slug(&events[heading..]);
                if let Some(Event::Start(Tag::Heading { id, .. })) = events.get_mut(heading) {
                    *id = Some(slug.into());
                }
                *level = demoted(*level);
            }
            _ => {}
        }
        events.push(event);
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    (tags <= MAX_HTML_TAGS).then_some(html)
}

/// Keeps the harmless elements and attributes, and leads every address into the project.
fn sanitised(html: &str, links: Links, directory: &str) -> String {
    let [base, project, directory] = [links.base, links.project, directory].map(str::to_owned);
    let rev = links.rev.map(str::to_owned);
    let mut sanitiser = ammonia::Builder::default();
    sanitiser
        .link_rel(None)
        .add_generic_attributes(["id", "align"])
        .add_tag_attributes("a", ["name"]);
    sanitiser.attribute_filter(move |_, attribute, value| {
        let links = Links { base: &base, project: &project, rev: rev.as_deref() };
        Some(match attribute {
            "id" | "name" => format!("{ID_PREFIX}{value}").into(),
            "src" if is_external(value) => return None,
            "src" => destination(links, "raw", &directory, value).into(),
            "href" if !is_external(value) => destination(links, "xref", &directory, value).into(),
            _ => Cow::Borrowed(value),
        })
    });
    sanitiser.clean(html).to_string()
}

/// The page has its own first heading.
fn demoted(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 1).unwrap_or(level)
}

/// As forges name headings.
fn slug(heading: &[Event]) -> String {
    let texts = heading.iter().filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.to_lowercase().replace(' ', "-")),
        _ => None,
    });
    let mut slug: String = texts.collect();
    slug.retain(|it| it.is_alphanumeric() || "-_".contains(it));
    slug
}

/// The line of the heading that a link's fragment names in a Markdown text.
pub fn line_of_section(text: &str, section: &str) -> Option<usize> {
    let mut events = parser(text).into_offset_iter();
    while let Some((_, place)) =
        events.find(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })))
    {
        let inside = events.by_ref().map(|(event, _)| event);
        let inside: Vec<_> =
            inside.take_while(|it| !matches!(it, Event::End(TagEnd::Heading(_)))).collect();
        if slug(&inside) == section.to_lowercase() {
            return Some(text[..place.start].matches('\n').count() + 1);
        }
    }
    None
}

fn is_external(url: &str) -> bool {
    url.starts_with("//") || url.split(['/', '#', '?']).next().is_some_and(|it| it.contains(':'))
}

fn is_safe(url: &str) -> bool {
    ["http://", "https://", "mailto:", "//"].iter().any(|start| url.starts_with(start))
}

/// The site's address for a relative one.
fn destination(links: Links, route: &str, directory: &str, url: &str) -> String {
    let (path, fragment) = url.split_once('#').unwrap_or((url, ""));
    let [path, fragment] = [path.split('?').next().unwrap_or(path), fragment]
        .map(|part| percent_decode_str(part).decode_utf8_lossy());
    let section = if fragment.is_empty() {
        String::new()
    } else {
        format!("{ID_PREFIX}{}", encoded(&fragment))
    };
    if path.is_empty() {
        return format!("#{section}");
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
    let (path, lines) = (names.join("/"), fragment.replace('L', ""));
    let href = links.to(route, &path);
    match () {
        _ if fragment.is_empty() => href,
        _ if fragment.starts_with('L') && lines.split('-').all(|it| it.parse::<u32>().is_ok()) => {
            format!("{href}#{lines}")
        }
        // Such a file is shown as its source, where the server finds the heading's line.
        _ if is_markdown(&path) => {
            links.with(route, &path, Params::default().and("section", fragment))
        }
        _ if names.last().is_some_and(|name| name.contains('.')) => {
            format!("{href}#{}", encoded(&fragment))
        }
        _ => format!("{href}#{section}"),
    }
}
