//! Says to which stage of a trail a file belongs.

use symtrail_facts::Name;
use symtrail_rules::Naming;

#[derive(Clone)]
pub(super) struct Placed {
    pub name: Name,
    pub order: usize,
    pub is_folded: bool,
}

/// Files that fit no stage go in `other`, which comes before the collapsed stages.
pub(super) fn stage_of(naming: &Naming, path: &str) -> Placed {
    let stages: Vec<_> = naming.stages().collect();
    let other = stages.iter().take_while(|stage| !stage.folded).count();
    let Some(stage) = stages.iter().rfind(|stage| stage.holds(path)) else {
        return Placed { name: "other".into(), order: other, is_folded: false };
    };
    // A site's rules may add paths to a stage of the shipped ones.
    let first = stages.iter().take_while(|it| it.name != stage.name).count();
    let order = first + usize::from(first >= other);
    Placed { name: stage.name.clone(), order, is_folded: stages[first].folded }
}
