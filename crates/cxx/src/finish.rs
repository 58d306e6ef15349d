//! Puts what the scan and the parser have found in the order and form that [`Analysis`] promises.

use symtrail_facts::text::Position;
use symtrail_facts::{Analysis, Binding, Declaration, Depth, Region, RegionKind};

use crate::scan::Arm;

/// Stands for the position of an offset until [`finish`] has counted the lines.
pub fn pending_position(offset: u32) -> Position {
    Position { line: 0, column: offset }
}

fn pending_offset(declaration: &Declaration) -> u32 {
    declaration.position.column
}

pub fn finish(analysis: &mut Analysis, text: &str, arms: &[Arm], depth: Depth) {
    if !analysis.declarations.is_sorted_by_key(pending_offset) {
        analysis.declarations.sort_by_cached_key(pending_offset);
    }
    bind_occurrences(analysis);
    state_conditions(&mut analysis.declarations, arms);
    count_lines(&mut analysis.declarations, text);
    if depth == Depth::Full {
        analysis.bodies.members.sort_by_key(pending_offset);
        count_lines(&mut analysis.bodies.members, text);
        analysis.bodies.locals.sort_by_key(|local| local.at);
        analysis.actions.sort_by_key(|action| action.span.start);
        analysis.regions.extend(arms.iter().filter(|arm| !arm.condition.is_empty()).map(|arm| {
            let kind = RegionKind::Conditional { condition: arm.condition.clone() };
            Region { span: arm.span, kind }
        }));
        analysis.regions.sort_by_key(|region| (region.span.start, !region.span.end));
    }
}

fn bind_occurrences(analysis: &mut Analysis) {
    let mut occurrences = analysis.occurrences.iter_mut().peekable();
    for (index, declaration) in analysis.declarations.iter().enumerate() {
        let offset = pending_offset(declaration);
        while let Some(occurrence) = occurrences.next_if(|next| next.span.start <= offset) {
            if occurrence.span.start == offset {
                occurrence.binding = Binding::Declares(index as u32);
                occurrence.role = declaration.role();
                occurrence.kind = Some(declaration.kind);
            }
        }
    }
}

fn state_conditions(declarations: &mut [Declaration], arms: &[Arm]) {
    let placed = declarations.iter_mut().map(|found| (pending_offset(found), found));
    with_conditions(placed, arms, |declaration, condition| {
        declaration.detail.get_or_insert_default().condition = condition.into();
    });
}

/// Tells each item that stands under a condition what it is. The items come in order of offset.
pub fn with_conditions<T>(
    items: impl Iterator<Item = (u32, T)>,
    arms: &[Arm],
    tell: impl Fn(T, &str),
) {
    let mut coming = arms.iter().peekable();
    let mut open: Vec<&Arm> = Vec::new();
    for (offset, item) in items {
        while let Some(arm) = coming.next_if(|arm| arm.span.start <= offset) {
            open.push(arm);
        }
        while open.pop_if(|arm| arm.span.end <= offset).is_some() {}
        if let Some(arm) = open.last().filter(|arm| !arm.with_outer.is_empty()) {
            tell(item, &arm.with_outer);
        }
    }
}

fn count_lines(declarations: &mut [Declaration], text: &str) {
    let (mut line, mut line_start, mut counted) = (1, 0, 0);
    for declaration in declarations {
        let offset = pending_offset(declaration) as usize;
        let between = &text.as_bytes()[counted..offset];
        if let Some(last) = memchr::memrchr(b'\n', between) {
            line += 1 + memchr::memchr_iter(b'\n', &between[..last]).count() as u32;
            line_start = counted + last + 1;
        }
        counted = offset;
        declaration.position = Position { line, column: (offset - line_start + 1) as u32 };
    }
}
