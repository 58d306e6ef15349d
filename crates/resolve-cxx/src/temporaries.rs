//! Whether an argument is a temporary, which decides among `T &`, `const T &` and `T &&`.

use symtrail_facts::{Expression, ExpressionId, Kind, Qualities, Type};

use crate::conversions::{CONVERSION, DOUBTFUL, PROMOTION, TO_BASE, is_vague};
use crate::frame::{Frame, name_offset};
use crate::session::Session;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Category {
    Named,
    Temporary,
    /// The category is not known. Such an argument is most often a braced list.
    #[default]
    Unknown,
}

pub fn of_result(written: &Type) -> Category {
    let is_named = written.qualities & (Qualities::REFERENCE | Qualities::TEMPORARY);
    // A typedef such as `reference` hides what it is.
    let may_refer = written.path.last().is_none_or(|it| it.name.to_lowercase().contains("ref"));
    match () {
        _ if is_named == Qualities::REFERENCE => Category::Named,
        _ if may_refer && written.indirections == 0 => Category::Unknown,
        _ => Category::Temporary,
    }
}

/// Returns what binding an argument to a reference adds to the cost of converting it.
pub fn binding_cost(written: &Type, category: Category, cost: u32) -> u32 {
    let has = |quality| written.qualities.contains(quality);
    let is_converted = (PROMOTION..TO_BASE).contains(&cost) || cost >= CONVERSION;
    let is_named = category == Category::Named && (!is_converted || is_vague(cost));
    match () {
        _ if !has(Qualities::REFERENCE) => 0,
        _ if has(Qualities::TEMPORARY) => 3 * u32::from(is_named),
        _ if has(Qualities::CONST) || written.indirections > 0 => {
            u32::from(is_converted && !is_named)
        }
        _ if category == Category::Temporary => DOUBTFUL,
        _ => 0,
    }
}

impl Session<'_> {
    pub fn category(&mut self, frame: &Frame<'_>, id: ExpressionId) -> Category {
        match *frame.expression(id) {
            Expression::Unknown | Expression::Either { .. } => Category::Unknown,
            Expression::Typed { ref ty, .. } => of_result(ty),
            Expression::Assignment { target, .. } => self.step(|it| it.category(frame, target)),
            Expression::Operation { operator: "*" | "++" | "--", right: None, .. }
            | Expression::Operation { operator: "[]" | "<<" | ">>" | ".*" | "->*", .. } => {
                Category::Named
            }
            Expression::Operation { .. } | Expression::This { .. } | Expression::Lambda { .. } => {
                Category::Temporary
            }
            Expression::Call { callee, .. } => self.category_of_call(frame, callee),
            _ => Category::Named,
        }
    }

    fn category_of_call(&mut self, frame: &Frame<'_>, mut callee: ExpressionId) -> Category {
        if let Expression::Instance { template, .. } = *frame.expression(callee) {
            callee = template;
        }
        let at = name_offset(frame.expression(callee));
        if at.is_none_or(|at| frame.binder(at).is_some() || frame.name(at) == "forward") {
            return Category::Unknown;
        }
        match self.choice(frame, callee).found.first() {
            Some(called) if called.kind().is_type() => Category::Temporary,
            Some(called) if matches!(called.kind(), Kind::Function | Kind::Method) => {
                called.detail().ty.as_ref().map(of_result).unwrap_or_default()
            }
            _ => Category::Unknown,
        }
    }
}
