//! Runs statements: includes, loops, conditions, and the `def`s and `defm`s that make records.

use symtrail_facts::Name;

use super::record::Record;
use super::scope::{Content, Scope};
use super::{Evaluator, Made, Site, Value};
use crate::syntax::{Def, Directive, Expression, Instance, Statement};

/// Stands for the `NAME` of an anonymous `defm`. No name that is written can hold it.
const ANONYMOUS: &str = "\0";

#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    source: usize,
    scope: Scope,
    lets: Scope,
    overrides: Scope,
    site: Option<Site<'a>>,
    is_in_multiclass: bool,
    /// Whether a `defvar` here is local.
    is_nested: bool,
    /// Whether this is a deferred statement, which must not be put off again.
    is_due: bool,
}

impl<'a> Evaluator<'a> {
    pub(super) fn include(&mut self, source: usize, context: Context<'a>) {
        if !self.including.contains(&source) {
            self.including.push(source);
            self.statements(self.sources[source].statements, Context { source, ..context });
            self.including.pop();
        }
    }

    /// Makes the records that were put off, and says whether there were any.
    pub(super) fn run_deferred(&mut self) -> bool {
        let deferred = std::mem::take(&mut self.deferred);
        let open_sets = std::mem::take(&mut self.sets);
        for &(statement, context) in &deferred {
            self.statement(statement, &mut Context { is_due: true, ..context });
        }
        self.sets = open_sets;
        !deferred.is_empty()
    }

    fn statements(&mut self, statements: &'a [Statement], mut context: Context<'a>) {
        // For each open `#if`, whether its present arm is taken, and whether the one around it is.
        let mut arms: Vec<(bool, bool)> = Vec::new();
        for statement in statements {
            let is_taken = arms.last().is_none_or(|&(own, outer)| own && outer);
            match statement {
                _ if self.spend(1).is_none() => return,
                Statement::Directive(Directive::If { name, defined }) => {
                    arms.push((self.macros.contains(name.as_str()) == *defined, is_taken));
                }
                Statement::Directive(Directive::Else) => {
                    arms.last_mut().into_iter().for_each(|(own, _)| *own = !*own);
                }
                Statement::Directive(Directive::End) => drop(arms.pop()),
                _ if is_taken => self.statement(statement, &mut context),
                _ => {}
            }
        }
    }

    fn statement(&mut self, statement: &'a Statement, context: &mut Context<'a>) {
        let generates = match statement {
            Statement::Def(def) => !def.is_literal,
            Statement::Defm(_) | Statement::Foreach { .. } | Statement::Defset { .. } => true,
            _ => false,
        };
        let is_wanted = self.sources[context.source].is_owned;
        if self.sets.is_empty()
            && !statement.matters()
            && !self.sources[context.source].wants_anonymous
        {
            return;
        }
        if generates && !is_wanted && !context.is_due && self.sets.is_empty() {
            return self.deferred.push((statement, *context));
        }
        if self.descend(|this| this.execute(statement, context)).is_none() && is_wanted {
            let line = match (context.site, statement) {
                (Some(site), _) => site.position.line,
                (_, Statement::Def(def) | Statement::Defm(def)) => def.position.line,
                (_, Statement::Foreach { line, .. } | Statement::If { line, .. }) => *line,
                _ => 1,
            };
            let path = self.sources[context.source].path;
            self.first_failure.get_or_insert_with(|| {
                format!("cannot evaluate {path}:{line}, so some generated records are left out")
            });
        }
    }

    fn execute(&mut self, statement: &'a Statement, context: &mut Context<'a>) -> Option<()> {
        let inner = Context { is_nested: true, ..*context };
        match statement {
            Statement::Include(path) => {
                if let Some(&source) = self.sources[context.source].includes.get(path.as_str()) {
                    self.include(source, *context);
                }
            }
            Statement::Directive(Directive::Define(name)) => drop(self.macros.insert(name)),
            Statement::Directive(_) => {}
            Statement::Class(class) => {
                // A class may have been declared ahead, and asked about while it was empty.
                if self.classes.insert(&class.name, (class, context.lets)).is_some() {
                    self.setters = Default::default();
                    self.ancestry = Default::default();
                }
            }
            Statement::Multiclass(multiclass) => {
                self.multiclasses.insert(&multiclass.name, (multiclass, *context));
            }
            Statement::Def(def) => self.def(def, *context)?,
            Statement::Defm(def) => self.defm(def, *context)?,
            Statement::Defvar(variable) => {
                let scope = self.bind_defvar(context.scope, variable);
                match context.is_nested {
                    true => context.scope = scope,
                    false => drop(self.variables.insert(&variable.name, scope)),
                }
            }
            Statement::Defset { name, body } => {
                self.sets.push(Vec::new());
                self.statements(body, *context);
                let members = self.sets.pop()?;
                let members = self.list(members)?;
                let scope = self.bind(Scope::default(), name, members);
                self.variables.insert(name, scope);
            }
            Statement::Let { values, body } => {
                let lets = self.push(context.lets, Content::Lets { values, scope: context.scope });
                self.statements(body, Context { lets, ..inner });
            }
            Statement::Foreach { variable, list, body, .. } => {
                for element in self.value(list, context.scope).elements()? {
                    self.spend(1)?;
                    let scope = self.bind(context.scope, variable, element.clone());
                    self.statements(body, Context { scope, ..inner });
                }
            }
            Statement::If { condition, then, otherwise, .. } => {
                let holds = self.value(condition, context.scope).integer()? != 0;
                self.statements(if holds { then } else { otherwise }, inner);
            }
        }
        Some(())
    }

    /// The full name of a `def` or a `defm`.
    fn name(&mut self, written: Option<&'a Expression>, context: Context<'a>) -> Option<Name> {
        let Some(written) = written else { return Some(ANONYMOUS.into()) };
        let mut name = Name::default();
        if context.is_in_multiclass && !self.mentions_name(written, context.scope) {
            name.push_str(self.local("NAME", context.scope)??.text()?);
        }
        let value = match written {
            Expression::Paste(parts) => self.paste(parts, context.scope, true)?,
            _ => self.name_part(written, context.scope)?,
        };
        name.push_str(self.as_string(value)?.text()?);
        self.spend(name.len() / 8).map(|()| name)
    }

    fn def(&mut self, def: &'a Def, context: Context<'a>) -> Option<()> {
        let name = self.name(def.name.as_ref(), context)?;
        let Context { source, scope, lets, overrides, site, .. } = context;
        let (parents, body) = (&*def.body.parents, Some(&def.body));
        let record = self.add_record(Record {
            name: Some(name.clone()),
            parents,
            body,
            scope,
            lets,
            overrides,
        })?;
        self.sets.iter_mut().for_each(|set| set.push(Value::Record(record)));
        let is_new = !name.is_empty()
            && !name.contains(ANONYMOUS)
            && *self.named.entry(name.clone()).or_insert(record) == record;
        let is_anonymous = name.contains(ANONYMOUS) && self.sources[source].wants_anonymous;
        if (is_new || is_anonymous) && self.sources[source].is_owned {
            let name = name.split(ANONYMOUS).next().unwrap_or_default().into();
            let site = site.unwrap_or(Site { def, position: def.position });
            self.made.push(Made { name, record, source, site, is_anonymous });
        }
        self.spend(self.sets.len())
    }

    fn defm(&mut self, def: &'a Def, context: Context<'a>) -> Option<()> {
        let name = self.name(def.name.as_ref(), context)?;
        let parents = &def.body.parents;
        let is_multiclass =
            |parent: &Instance| self.multiclasses.contains_key(parent.name.as_str());
        let (multiclasses, classes) =
            parents.split_at(parents.iter().take_while(|parent| is_multiclass(parent)).count());
        let mut overrides = self.push(context.overrides, Content::Around { lets: context.lets });
        if !classes.is_empty() {
            overrides =
                self.push(overrides, Content::Classes { parents: classes, scope: context.scope });
        }
        let context = Context { overrides, is_in_multiclass: true, is_nested: true, ..context };
        let value = self.string(&name)?;
        for instance in multiclasses {
            // TableGen's own messages cite the line of the multiclass, which may not be the name's.
            let position = if instance.position.line == def.position.line {
                def.position
            } else {
                instance.position
            };
            // After `defm ""`, the names are written out in the multiclass.
            let is_written_there = name.is_empty()
                && self.multiclasses[instance.name.as_str()].1.source == context.source;
            let site = context.site.or((!is_written_there).then_some(Site { def, position }));
            self.instantiate(instance, &value, Context { site, ..context })?;
        }
        (!multiclasses.is_empty()).then_some(())
    }

    fn instantiate(
        &mut self,
        instance: &'a Instance,
        name: &Value,
        caller: Context<'a>,
    ) -> Option<()> {
        let (multiclass, Context { lets, .. }) = *self.multiclasses.get(instance.name.as_str())?;
        let scope = self.bind(Scope::default(), "NAME", name.clone());
        let scope = self.bind_arguments(scope, &multiclass.parameters, instance, caller.scope);
        let context = Context { scope, lets, ..caller };
        for parent in &multiclass.parents {
            self.descend(|this| this.instantiate(parent, name, context))?;
        }
        self.statements(&multiclass.body, context);
        Some(())
    }
}
