//! As much of a record as some conditions can see.
//!
//! Most conditions look only at a few named fields. The host has parsed the record anyway, so it
//! hands those over and the rest never enters the component.

use std::collections::BTreeSet;

use jaq_core::load;
use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Pattern, Term};
use jaq_core::path::{Opt, Part};
use jaq_json::{Map, Val};
use rillgate_sdk::{Context, FieldId, InputSetup, Result};

use crate::json;

pub(crate) enum View {
    Whole,
    /// Each with its name.
    Fields(Vec<(Val, FieldId)>),
}

impl View {
    pub(crate) fn declare<'a>(
        codes: impl IntoIterator<Item = &'a str>,
        input: &mut InputSetup,
    ) -> Self {
        let mut names = Names::default();
        let parse = |code| load::parse(code, |parser| parser.term());
        let suffice = codes.into_iter().all(|code| parse(code).is_some_and(|t| names.cover(&t)));
        if !suffice {
            input.whole_records();
            return Self::Whole;
        }
        let declare = |name: &str| (Val::from(name.to_owned()), input.field(name));
        Self::Fields(names.0.into_iter().map(declare).collect())
    }

    pub(crate) fn read(&self, cx: &Context) -> Result<Val> {
        let Self::Fields(fields) = self else {
            return json::parse(cx.record()?);
        };
        let mut members = Map::with_capacity_and_hasher(fields.len(), Default::default());
        for (name, field) in fields {
            members.insert(name.clone(), json::of_field(cx.field(*field)?)?);
        }
        Ok(Val::obj(members))
    }
}

/// The record's fields that terms name.
#[derive(Default)]
struct Names<'a>(BTreeSet<&'a str>);

impl<'a> Names<'a> {
    /// Adds the fields of a term whose input is the record. False if it may see anything else.
    fn cover(&mut self, term: &Term<&'a str>) -> bool {
        match term {
            Term::Num(_) | Term::Var(_) | Term::Arr(None) => true,
            Term::Call(name, arguments) => {
                arguments.is_empty() && matches!(*name, "true" | "false" | "null" | "empty")
            }
            Term::Str(_, parts) => parts.iter().all(|part| match part {
                StrPart::Term(term) => self.cover(term),
                _ => true,
            }),
            Term::Arr(Some(term)) | Term::Neg(term) => self.cover(term),
            // The right side sees only what the left gives it.
            Term::BinOp(left, BinaryOp::Pipe(None), _) => self.cover(left),
            Term::BinOp(
                left,
                BinaryOp::Pipe(Some(Pattern::Var(_)))
                | BinaryOp::Comma
                | BinaryOp::Alt
                | BinaryOp::Or
                | BinaryOp::And
                | BinaryOp::Math(_)
                | BinaryOp::Cmp(_),
                right,
            ) => self.cover(left) && self.cover(right),
            Term::IfThenElse(branches, Some(otherwise)) => {
                branches.iter().all(|(test, then)| self.cover(test) && self.cover(then))
                    && self.cover(otherwise)
            }
            Term::Path(start, path) => {
                let covers_start = match (&**start, path.0.first()) {
                    (Term::Id, Some((Part::Index(name), Opt::Essential))) => self.add(name),
                    (start, _) => self.cover(start),
                };
                covers_start && path.0.iter().all(|(part, _)| self.cover_index(part))
            }
            _ => false,
        }
    }

    fn cover_index(&mut self, part: &Part<Term<&'a str>>) -> bool {
        match part {
            Part::Index(index) => self.cover(index),
            Part::Range(from, to) => from.iter().chain(to).all(|bound| self.cover(bound)),
        }
    }

    /// To the host, a dot in a name would also step into an object.
    fn add(&mut self, name: &Term<&'a str>) -> bool {
        match name {
            Term::Str(None, parts) => match parts[..] {
                [StrPart::Str(name)] if !name.contains('.') => {
                    self.0.insert(name);
                    true
                }
                _ => false,
            },
            _ => false,
        }
    }
}
