//! What a hover card says of a symbol: its signature and its doc comment.

use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Page, Pager, Record, Result, Sink, Summary};
use symtrail_facts::text::{Position, Span};
use symtrail_facts::{Class, Kind, Language, Role};
use symtrail_query::pasted::PastedPlace;
use symtrail_semantics::OpenFile;
use symtrail_snapshot::{File, Question, View};
use utoipa::ToSchema;

use crate::declared::Candidate;
use crate::definitions::target_record;
use crate::{Selection, select};

const SIGNATURE_LINES: usize = 12;
const COMMENT_LINES: usize = 60;
const LONGEST_LINE: usize = 400;
/// How many other declarations are searched for a doc comment.
const MAX_DECLARATIONS: usize = 4;

/// Each symbol of a target, best first, with its signature and doc comment.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Describe {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub target: String,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Description {
    /// The definition, else the declaration.
    #[serde(flatten)]
    pub record: Record,
    /// Its source, without a body.
    pub signature: String,
    /// Without comment marks.
    pub documentation: Option<String>,
    pub language: String,
    /// The type of a variable, field or parameter, with qualified names, also where it is inferred.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
    /// Whether a naming rule covers it, so that it has a trail.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_trail: bool,
}

impl Question for Describe {
    const NAME: &'static str = "describe";
    type Item = Description;

    fn answer(&self, view: &View, sink: Sink<Description>) -> Result<Summary> {
        let mut symbols = Vec::new();
        for selection in select(view, &self.target)? {
            symbols.extend(selection.each()?);
        }
        // At a use, a field of a template has the type that the template's arguments give it.
        let at_use = type_at_place(view, &self.target)?;
        let described = |symbol: &Selection| {
            let description = symbol.describe()?;
            Ok(Description { r#type: at_use.clone().or(description.r#type), ..description })
        };
        let (total, mut pager) = (symbols.len(), Pager::new(Page::default(), sink));
        let shown = &symbols[self.page.offset.min(total)..self.page.end().min(total)];
        let flow = view.scan(shown, &mut pager, described, |it, pager| pager.push(it))?;
        if flow.is_continue() && self.page.end() < total {
            pager.coverage = Coverage::Capped;
        }
        Ok(Summary {
            total: Some(total as u64),
            total_is_exact: true,
            files_left: 0,
            ..pager.summary()
        })
    }
}

fn type_at_place(view: &View, target: &str) -> Result<Option<String>> {
    let Some(PastedPlace { path, line, column: Some(column) }) =
        Selection::written_place(target.trim())
    else {
        return Ok(None);
    };
    view.find_file(&path)?.map_or(Ok(None), |file| type_in(&file, Position { line, column }))
}

fn type_in(file: &File, position: Position) -> Result<Option<String>> {
    let opened = file.open()?;
    let offset = opened.text.line_index().offset(position);
    Ok(offset.and_then(|offset| opened.type_at(opened.analysis.occurrence_at(offset)?)))
}

impl Selection<'_> {
    /// Of a selection that is one symbol, as [`Selection::each`] gives them.
    pub fn describe(&self) -> Result<Description> {
        let unknown = || symtrail_api::Error::BadRequest(format!("nothing declares {}", self.name));
        let resolution = self.resolution().ok_or_else(unknown)?;
        let language = self.snapshot.header(resolution.target.file)?.language.name().to_owned();
        let has_type = resolution.kind.is_local()
            || matches!(
                resolution.kind,
                Kind::Variable | Kind::Field | Kind::Property | Kind::Constant
            );
        let declared = has_type.then(|| {
            type_in(&self.snapshot.subject(resolution.target.file)?, resolution.target.position)
        });
        let r#type = declared.transpose()?.flatten();
        let Some(best) = self.best()? else {
            let record = target_record(self.snapshot, resolution)?;
            let signature = excerpt(record.text.as_deref().unwrap_or_default().trim(), 1);
            return Ok(Description {
                record,
                signature,
                documentation: None,
                language,
                r#type,
                has_trail: false,
            });
        };
        let mut documentation = best.documentation()?;
        if documentation.is_none()
            && (resolution.kind.is_callable() || resolution.kind == Kind::Variable)
        {
            let others =
                self.candidates()?.iter().filter(|it| it.declaration().role() == Role::Declaration);
            let comments = others.take(MAX_DECLARATIONS).map(Candidate::documentation);
            documentation = comments.filter_map(Result::transpose).next().transpose()?;
        }
        let (record, signature) = (best.record_as(Some(resolution))?, best.signature()?);
        Ok(Description {
            record,
            signature,
            documentation,
            language,
            r#type,
            has_trail: self.has_trail()?,
        })
    }
}

impl Candidate<'_> {
    fn signature(&self) -> Result<String> {
        let declaration = self.declaration();
        let Span { start, end } = declaration.span;
        let most = (SIGNATURE_LINES * LONGEST_LINE) as u32;
        let source = self.file.slice(Span { start, end: end.min(start.saturating_add(most)) })?;
        let has_body = declaration.kind.is_callable()
            || declaration.kind.is_type()
            || declaration.kind == Kind::Namespace;
        let opener = match self.file.header.language {
            Language::Python => ":\n",
            _ => "{",
        };
        let body = source.find(opener).filter(|_| has_body && declaration.kind != Kind::Typedef);
        let (line_start, _) = self.file.line(declaration.position.line)?;
        let indent = " ".repeat(start.saturating_sub(line_start).min(80) as usize);
        let source =
            source[..body.unwrap_or(source.len())].trim_end().replace(&format!("\n{indent}"), "\n");
        Ok(excerpt(&source, SIGNATURE_LINES))
    }

    /// The comments directly above it, else the one after it on its line, else a docstring.
    fn documentation(&self) -> Result<Option<String>> {
        let (text, marks, span) = (self.file.text()?, self.file.marks()?, self.declaration().span);
        let between = |start: u32, end: u32| text.get(start as usize..end as usize).unwrap_or("?");
        let line_start = |at: u32| between(0, at).rfind('\n').map_or(0, |it| it as u32 + 1);
        let (before, after) =
            marks.tokens.split_at(marks.tokens.partition_point(|it| it.span.start < span.start));
        let (mut start, mut end) = (line_start(span.start), None);
        for comment in before.iter().rev().take_while(|it| it.class == Class::Comment) {
            let gap = between(comment.span.end.min(start), start);
            let stands_alone =
                between(line_start(comment.span.start), comment.span.start).trim().is_empty();
            if !stands_alone || !gap.trim().is_empty() || gap.matches('\n').count() > 1 {
                break;
            }
            (start, end) = (line_start(comment.span.start), end.or(Some(comment.span.end)));
        }
        let trailing = || {
            let next =
                after.iter().find(|it| it.span.start >= span.end && it.class == Class::Comment)?;
            let gap = between(span.end, next.span.start);
            gap.trim_matches([' ', '\t', ',', ';']).is_empty().then_some(next.span)
        };
        let docstring = || {
            let first = after
                .iter()
                .find(|it| between(it.span.start, it.span.end).starts_with("\"\"\""))?;
            let opens_body = between(span.start, first.span.start).trim_end().ends_with(':');
            let is_own =
                opens_body && !between(span.start, first.span.start).trim_end().contains(":\n");
            (self.file.header.language == Language::Python && is_own).then_some(first.span)
        };
        let comment = end.map(|end| Span { start, end }).or_else(trailing).or_else(docstring);
        Ok(comment.map(|it| without_marks(between(it.start, it.end))).filter(|it| !it.is_empty()))
    }
}

fn without_marks(comment: &str) -> String {
    let lines = comment.lines().map(|line| {
        let line = line.trim().trim_end_matches("*/").trim_end_matches("\"\"\"");
        let marks = ['/', '*', '!', '<', '#', ';', '"'];
        let line = if line.starts_with('<') { line } else { line.trim_start_matches(marks) };
        line.strip_prefix([' ', '\t']).unwrap_or(line).trim_end()
    });
    excerpt(itertools::join(lines, "\n").trim(), COMMENT_LINES)
}

fn excerpt(text: &str, most_lines: usize) -> String {
    let lines =
        text.lines().take(most_lines).map(|line| &line[..line.floor_char_boundary(LONGEST_LINE)]);
    let kept = itertools::join(lines, "\n");
    if kept.len() < text.len() { kept + " …" } else { kept }
}
