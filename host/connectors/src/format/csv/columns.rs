//! The names and types of a file's columns, and a row as a JSON object.

use std::collections::HashSet;
use std::path::Path;

use rillgate_model::settings::nearest;
use rillgate_model::{Failure, MAX_RECORD_BYTES};
use serde_json::json;

use super::cell::{self, Decimal, Misfit, Type};
use super::header::{Header, loose};
use super::row::{Cell, MAX_COLUMNS};
use super::{CsvSettings, Given, Unclear};
use crate::format::too_large;

pub(super) const NOT_UTF8: &str = "it is not UTF-8; set `encoding` to the file's encoding, such as \
    \"windows-1252\", or save the file as UTF-8";

/// How much of a cell or a header a message quotes.
const QUOTED_CHARS: usize = 120;

pub(super) struct Columns {
    columns: Vec<Column>,
    /// The JSON of the members that follow them.
    added: String,
    /// With the empty columns at the end.
    most_cells: usize,
    nulls: Vec<String>,
    trim: bool,
    header_line: usize,
}

struct Column {
    name: String,
    /// The name as JSON, with its colon.
    label: String,
    /// The header leaves it out, and so do records in which it is empty.
    unnamed: bool,
    kind: Type,
    decimal: Decimal,
}

impl Columns {
    pub(super) fn new(
        path: &Path,
        header: &Header,
        Given { settings, fields, added }: Given,
    ) -> Result<Self, Unclear> {
        let place = format!("{}:{}", path.display(), header.line.max(1));
        let mut names: Vec<&str> = header.names.iter().map(|name| name.trim()).collect();
        while names.pop_if(|name| name.is_empty()).is_some() {}
        let typed = || settings.types.iter().map(|(name, _)| name);
        let column = |(index, &name): (usize, &&str)| {
            let unnamed = name.is_empty();
            let name = if unnamed { format!("column_{}", index + 1) } else { name.to_owned() };
            let typed_as = spelling(&name, &names, typed());
            let kind = settings.types.iter().find(|(name, _)| Some(name) == typed_as);
            let kind = kind.map_or(Type::Text, |&(_, kind)| kind);
            let name = spelling(&name, &names, fields.iter()).or(typed_as).unwrap_or(&name).clone();
            let decimal = decimal(header, index, kind, settings);
            Column { label: format!("{}:", json!(name)), name, unnamed, kind, decimal }
        };
        let columns: Vec<Column> = names.iter().enumerate().map(column).collect();

        let mut seen = HashSet::new();
        if let Some(Column { name, .. }) = columns.iter().find(|column| !seen.insert(&column.name))
        {
            return Err(Failure::permanent(format!(
                "{place}: two columns are named `{}`; rename one, or name all columns with \
                 `columns` and set `header_line = {}`",
                shorten(name),
                header.line
            ))
            .into());
        }
        let present: HashSet<String> = columns.iter().map(|column| loose(&column.name)).collect();
        let is_added = |name: &String| added.iter().any(|(known, _)| known == name);
        let is_missing = |name: &&String| !present.contains(&loose(name)) && !is_added(name);
        let missing = typed().find(is_missing).filter(|_| !columns.is_empty());
        if let Some(name) = missing {
            let advice = match nearest(name, names.iter().copied()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!(
                    "it has `{}`; if that is not the header, set `header_line` or `delimiter`",
                    shorten(&names.join("`, `"))
                ),
            };
            let message = format!("{place}: the header has no column `{name}`; {advice}");
            let failure = Failure::permanent(message);
            return Err(Unclear { failure, typed_column: Some(name.clone()) });
        }

        let later_names = header.names.get(1..names.len()).unwrap_or_default();
        let is_spaced = !later_names.is_empty() && later_names.iter().all(|n| n.starts_with(' '));
        let added = added.iter().filter(|(name, _)| !present.contains(&loose(name)));
        Ok(Self {
            added: added.map(|(name, value)| format!(",{}:{value}", json!(name))).collect(),
            most_cells: header.names.len().max(header.usual_cells).min(MAX_COLUMNS),
            columns,
            nulls: settings.nulls.clone(),
            trim: settings.trim.unwrap_or(is_spaced),
            header_line: header.line,
        })
    }

    pub(super) fn most_cells(&self) -> usize {
        self.most_cells
    }

    /// Writes the row's object into the empty `out`, unless the row is empty too.
    pub(super) fn write(
        &self,
        row: &[u8],
        cells: &[Cell],
        out: &mut Vec<u8>,
    ) -> Result<(), String> {
        let row = str::from_utf8(row).map_err(|_| NOT_UTF8)?;
        let is_blank = |cell: &Cell| cell.text(row).trim().is_empty();
        // In a file of one column, `""` is the only way to write an empty value.
        let is_lone_value = self.columns.len() == 1 && cells[0].quoted;
        if cells.len() <= MAX_COLUMNS && cells.iter().all(is_blank) && !is_lone_value {
            return Ok(());
        }
        if !(self.columns.len()..=self.most_cells).contains(&cells.len())
            || !cells[self.columns.len()..].iter().all(is_blank)
        {
            return Err(self.wrong_count(cells.len()));
        }
        out.push(b'{');
        for (column, cell) in self.columns.iter().zip(cells) {
            let text = cell.text(row);
            let trimmed = text.trim();
            if column.unnamed && trimmed.is_empty() {
                continue;
            }
            if out.len() > 1 {
                out.push(b',');
            }
            out.extend_from_slice(column.label.as_bytes());
            let is_typed = column.kind != Type::Text;
            if is_typed && trimmed.is_empty() || self.nulls.iter().any(|null| null == trimmed) {
                out.extend_from_slice(b"null");
                continue;
            }
            let text = if is_typed || self.trim && !cell.quoted { trimmed } else { &text };
            cell::write(text, column.kind, column.decimal, out)
                .map_err(|misfit| column.explain(text, misfit))?;
        }
        out.extend_from_slice(self.added.as_bytes());
        out.push(b'}');
        if out.len() > MAX_RECORD_BYTES {
            return Err(format!("as JSON {}", too_large(out.len() as u64)));
        }
        Ok(())
    }

    #[cold]
    fn wrong_count(&self, cells: usize) -> String {
        let cells = match cells {
            1 => "1 cell".to_owned(),
            2..=MAX_COLUMNS => format!("{cells} cells"),
            _ => format!("over {MAX_COLUMNS} cells"),
        };
        let names = match self.header_line {
            0 => "`columns`".to_owned(),
            line => format!("the header on line {line}"),
        };
        format!(
            "it has {cells}, but {names} names {}; if other rows fail too, set `delimiter` or \
             `header_line`",
            self.columns.len()
        )
    }
}

impl Column {
    #[cold]
    fn explain(&self, text: &str, misfit: Misfit) -> String {
        const NULLS: &str = "; if it means that there is no value, add it to `nulls`";
        let (why, advice) = match (misfit, self.kind) {
            (Misfit::Ambiguous, _) => {
                ("may be a fraction or thousands", "; set `decimal` to \".\" or \",\"")
            }
            (Misfit::OutOfRange, _) => ("does not fit 64 bits", "; leave the column as text"),
            (Misfit::Wrong, Type::Int) => ("is not a whole number", NULLS),
            (Misfit::Wrong, Type::Bool) => ("is not true or false", NULLS),
            (Misfit::Wrong, _) => ("is not a number", NULLS),
        };
        format!("column `{}` holds {:?}, which {why}{advice}", self.name, shorten(text))
    }
}

/// The job's spelling of the column `name`: the same, or else one that no other column has.
fn spelling<'a>(
    name: &str,
    header: &[&str],
    mut spellings: impl Iterator<Item = &'a String> + Clone,
) -> Option<&'a String> {
    let wanted = loose(name);
    let exact = spellings.clone().find(|spelling| *spelling == name);
    exact.or_else(|| spellings.find(|s| loose(s) == wanted && !header.contains(&s.as_str())))
}

/// What the job, or else the first rows of the column, say of its decimal mark.
fn decimal(header: &Header, index: usize, kind: Type, settings: &CsvSettings) -> Decimal {
    if let Some(mark) = settings.decimal {
        return Decimal::Set(mark);
    }
    if !matches!(kind, Type::Int | Type::Float) {
        return Decimal::Unknown;
    }
    let cells = header.rows.iter().filter_map(|row| row.get(index));
    let marks: HashSet<char> = cells.filter_map(|text| cell::evident_mark(text.trim())).collect();
    match (marks.contains(&'.'), marks.contains(&',')) {
        (true, false) => Decimal::Likely('.'),
        (false, true) => Decimal::Likely(','),
        // Semicolons are the habit of countries where a point sets thousands apart, and a whole
        // number seldom ends in `.000`.
        (false, false) if header.delimiter != b';' && kind == Type::Float => Decimal::Likely('.'),
        _ => Decimal::Unknown,
    }
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
