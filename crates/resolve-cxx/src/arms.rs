//! What the `#if` arms around a use say about the definitions that it can mean.

use symtrail_facts::{FilePosition, RegionKind, Resolution};

use crate::conditions;
use crate::frame::Frame;
use crate::session::{Session, detail};

/// The macros that a condition needs to be defined, or not: `defined(A) && !IS_ENABLED(B)`.
fn assumptions(condition: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_word = |text: &str| text.chars().all(|it| it.is_alphanumeric() || it == '_');
    let is_plain = !condition.contains(['|', '?']) && !condition.contains("!(");
    condition.split("&&").filter(move |_| is_plain).filter_map(move |part| {
        let test = part.trim().trim_start_matches('!');
        let (word, name) = test.strip_suffix(')').unwrap_or(test).split_once(['(', ' '])?;
        (is_word(word) && is_word(name)).then_some((name, test == part.trim()))
    })
}

impl Session<'_> {
    /// Drops the definitions that are never compiled along with a use.
    pub fn narrow_by_arms(&self, unit: &Frame<'_>, at: u32, name: &str, found: &mut Resolution) {
        if found.alternatives.is_empty() {
            return;
        }
        let (mut around, mut assumed) = (Vec::new(), Vec::new());
        for region in unit.analysis.regions.iter().take_while(|it| it.span.start <= at) {
            if let (RegionKind::Conditional { condition }, true) =
                (&region.kind, region.span.contains(at))
            {
                around.push(condition.as_str());
                assumed.extend(assumptions(condition));
            }
        }
        if around.is_empty() {
            return;
        }
        let around = around.join(" && ");
        // This gives `None` if the arms around the use do not decide whether a definition is compiled.
        let holds = |place: &FilePosition| {
            let namesakes = self.declarations(place.file, name);
            let there = namesakes.iter().find(|it| it.position == place.position)?;
            let condition = Some(&detail(there).condition).filter(|it| !it.is_empty())?;
            let odds = conditions::odds(condition, self.program.preferences(), &mut |name| {
                assumed.iter().find(|it| it.0 == name).map(|&(_, is_set)| f32::from(is_set))
            });
            let is_same_arm = place.file == self.file && *condition == around;
            (is_same_arm || odds == 0.0 || odds == 1.0).then_some(is_same_arm || odds == 1.0)
        };
        let mut places: Vec<_> = [&found.target]
            .into_iter()
            .chain(&found.alternatives)
            .map(|it| (*it, holds(it)))
            .collect();
        // Only a definition that the use can see shuts out the others.
        let is_seen =
            |place: &FilePosition| self.view().reach(place.file).is_some_and(|it| it.is_sure);
        let is_settled =
            |(place, holds): &(FilePosition, _)| *holds == Some(true) && is_seen(place);
        let has_settled = places.iter().any(is_settled);
        places.retain(|it| if has_settled { is_settled(it) } else { it.1 != Some(false) });
        if let Some(((target, _), others)) = places.split_first() {
            found.target = *target;
            found.alternatives = others.iter().map(|(place, _)| *place).collect();
            found.certain = found.symbol_is_certain && has_settled && others.is_empty();
        }
    }
}
