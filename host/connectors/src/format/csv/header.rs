//! Finding a file's delimiter and its header, which may stand below a title.
//!
//! The first rows are cut with each usual delimiter. The best reading is the one whose header has
//! the most of the job's names, and then the one with which the most rows agree.

use std::cmp::Reverse;
use std::path::Path;

use rillgate_model::Failure;

use super::row::{MAX_COLUMNS, Row};
use super::{CsvSettings, UNCLOSED_QUOTE};
use crate::format::lines::LineEnd;
use crate::format::{SAMPLE_BYTES, Scanner, extension, line_break};

const DELIMITERS: [u8; 4] = *b",;\t|";
const SAMPLE_ROWS: usize = 100;

/// One reading of a file's start.
pub(super) struct Header {
    pub(super) delimiter: u8,
    /// Untrimmed. Empty if the file has no rows.
    pub(super) names: Vec<String>,
    pub(super) line: usize,
    /// The length of the text up to the header's end.
    pub(super) end: usize,
    /// The cells of the first rows below it.
    pub(super) rows: Vec<Vec<String>>,
    /// The number of cells that most of those have.
    pub(super) usual_cells: usize,
    /// Whether rows above it were taken for a title.
    pub(super) is_below_title: bool,
    is_doubtful: bool,
    flaw: Option<&'static str>,
}

/// A row of the sample that is not empty.
struct SampleRow {
    cells: Vec<String>,
    start: usize,
    end: usize,
    flaw: Option<&'static str>,
    above_gap: bool,
}

impl Header {
    pub(super) fn find(
        path: &Path,
        sample: &[u8],
        settings: &CsvSettings,
        fields: &[String],
    ) -> Result<Self, Failure> {
        let typed = settings.types.iter().map(|(name, _)| name);
        let wanted: Vec<String> = fields.iter().chain(typed).map(|name| loose(name)).collect();
        let (declared, after_declaration) = declared_delimiter(sample).unzip();
        let start = match settings.header_line {
            Some(line @ 1..) => line_starts(sample).nth(line - 1).unwrap_or(sample.len()),
            _ => after_declaration.unwrap_or(0),
        };
        let given = settings.delimiter.or(declared);
        let delimiters = given.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
        let read = |&delimiter| Self::read(sample, start, delimiter, settings, &wanted);
        let mut readings: Vec<Self> = delimiters.iter().map(read).collect();

        let is_tsv = extension(path) == "tsv";
        let merit = |header: &Self| {
            let width = header.names.len();
            let agreeing = header.rows.iter().filter(|row| row.len() == width).count();
            let expected = is_tsv && header.delimiter == b'\t';
            let named = count_wanted(&header.names, &wanted);
            (named, header.flaw.is_none() && width > 1, agreeing, expected, width)
        };
        readings.sort_by_cached_key(|header| Reverse(merit(header)));
        let best = readings.remove(0);
        let fail = |cause: &str| {
            Err(Failure::permanent(format!("{}:{}: {cause}", path.display(), best.line.max(1))))
        };
        if let Some(rival) = readings.first()
            && best.names.len() > 1
            && settings.columns.as_ref().is_none_or(|_| best.usual_cells > 1)
            && merit(rival) == merit(&best)
        {
            let [one, other] = [best.delimiter, rival.delimiter].map(char::from);
            return fail(&format!("cells may end at {one:?} or at {other:?}; set `delimiter`"));
        }
        if best.names.is_empty() && sample.len() == SAMPLE_BYTES {
            return fail(&format!("no header ends within the first {} KiB", SAMPLE_BYTES >> 10));
        }
        if best.names.is_empty() && start > 0 && settings.header_line.is_some() {
            return fail("the file ends before its `header_line`");
        }
        if best.names.len() > MAX_COLUMNS {
            return fail(&format!("it has more columns than the limit of {MAX_COLUMNS}"));
        }
        match best.flaw {
            Some(flaw) => fail(flaw),
            None => Ok(best),
        }
    }

    /// Refuses to guess where a wrong guess would lose the header and a record in silence.
    pub(super) fn beyond_doubt(self, path: &Path) -> Result<Self, Failure> {
        if !self.is_doubtful {
            return Ok(self);
        }
        Err(Failure::permanent(format!(
            "{}:{}: this line may be the header, below a title, or else the first record; set \
             `header_line`, and `delimiter` if that is not {:?}",
            path.display(),
            self.line,
            char::from(self.delimiter)
        )))
    }

    fn read(
        sample: &[u8],
        start: usize,
        delimiter: u8,
        settings: &CsvSettings,
        wanted: &[String],
    ) -> Self {
        let mut rows =
            sample_rows(sample, start, Row::new(delimiter, settings.quotes, MAX_COLUMNS));
        let (mut names, mut line, mut end, mut flaw) = (Vec::new(), 0, start, None);
        let (mut is_below_title, mut is_doubtful) = (false, false);
        if settings.header_line != Some(0) && !rows.is_empty() {
            let titles =
                if settings.header_line.is_some() { 0 } else { count_titles(&rows, wanted) };
            is_below_title = titles > 0;
            let is_guess = settings.delimiter.is_none() && !b",\t".contains(&delimiter);
            is_doubtful = titles == 1 && title_may_be_header(&rows, wanted, is_guess);
            let header = rows.remove(titles);
            rows.drain(..titles);
            line = line_starts(sample).take_while(|&start| start <= header.start).count();
            (names, end, flaw) = (header.cells, header.end, header.flaw);
        }
        if let Some(columns) = &settings.columns {
            (names, flaw) = (columns.clone(), None);
        }
        let usual_cells = usual_cells(&rows);
        let rows = rows.into_iter().map(|row| row.cells).collect();
        Self { delimiter, names, line, end, rows, usual_cells, is_below_title, is_doubtful, flaw }
    }
}

/// A name without what does not tell it from another.
pub(super) fn loose(name: &str) -> String {
    name.trim().to_lowercase()
}

fn count_wanted(names: &[String], wanted: &[String]) -> usize {
    names.iter().filter(|name| wanted.contains(&loose(name))).count()
}

/// The delimiter in Excel's first line `sep=;`, and the offset of the next line.
fn declared_delimiter(sample: &[u8]) -> Option<(u8, usize)> {
    let end = LineEnd { after: 0 }.scan(sample)?;
    let line = &sample[..end];
    let (word, rest) = line.strip_prefix(b"\"").unwrap_or(line).split_at_checked(4)?;
    let (&delimiter, padding) = rest.split_first()?;
    let is_declaration = word.eq_ignore_ascii_case(b"sep=")
        && delimiter.is_ascii()
        && padding.iter().all(|&byte| byte == delimiter || byte == b'"');
    is_declaration.then(|| (delimiter, end + line_break(&sample[end..])))
}

fn line_starts(sample: &[u8]) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(0), |&start| {
        let end = LineEnd { after: start }.scan(sample)?;
        Some(end + line_break(&sample[end..]))
    })
}

fn sample_rows(sample: &[u8], mut start: usize, mut scanner: Row) -> Vec<SampleRow> {
    let mut rows: Vec<SampleRow> = Vec::new();
    while start < sample.len() && rows.len() < SAMPLE_ROWS {
        let rest = &sample[start..];
        scanner.clear();
        let length = scanner.scan(rest);
        if length.is_none() && sample.len() == SAMPLE_BYTES {
            break;
        }
        let lossy = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (length, cells, flaw): (_, Vec<String>, _) = match scanner.finish() {
            Ok(cells) => {
                let row = &rest[..length.unwrap_or(rest.len())];
                match str::from_utf8(row) {
                    Ok(text) => {
                        (row.len(), cells.iter().map(|c| c.text(text).into()).collect(), None)
                    }
                    Err(_) => {
                        let cells = cells.iter().map(|cell| lossy(cell.bytes(row))).collect();
                        (row.len(), cells, Some(super::columns::NOT_UTF8))
                    }
                }
            }
            Err(quote) => {
                let length = LineEnd { after: quote }.scan(rest).unwrap_or(rest.len());
                let cells = rest[..length].split(|&byte| byte == scanner.delimiter());
                (length, cells.map(lossy).collect(), Some(UNCLOSED_QUOTE))
            }
        };
        let end = start + length + line_break(&rest[length..]);
        let row = SampleRow { cells, start, end, flaw, above_gap: false };
        if row.filled() > 0 {
            rows.push(row);
        } else if let Some(above) = rows.last_mut() {
            above.above_gap = true;
        }
        start = end;
    }
    rows
}

fn usual_cells(rows: &[SampleRow]) -> usize {
    let counts = || rows.iter().map(|row| row.cells.len());
    let frequency = |count| counts().filter(|&other| other == count).count();
    counts().max_by_key(|&count| (frequency(count), count)).unwrap_or(0)
}

/// How many rows stand above the header. In doubt it is none: a title taken for the header makes
/// the rows fail, whereas a row taken for the header would vanish in silence.
fn count_titles(rows: &[SampleRow], wanted: &[String]) -> usize {
    let usual = usual_cells(rows);
    let regular = rows.iter().filter(|row| row.cells.len() == usual);
    let width = regular.map(SampleRow::width).max().unwrap_or(0);
    let is_full = |row: &SampleRow| row.width() == width && 2 * row.filled() >= width;
    let Some(full) = rows.iter().position(is_full) else { return 0 };

    let wanted_in_full = count_wanted(&rows[full].cells, wanted);
    let has_numbers = rows[full].cells.iter().any(|cell| is_number(cell));
    let is_title = |row: &&SampleRow| {
        let is_short = 2 * row.filled() <= width || row.above_gap && row.width() < width;
        let looks_so = is_short || row.filled() == 1 || row.cells[0].starts_with('#');
        let wanted_here = count_wanted(&row.cells, wanted);
        wanted_here < wanted_in_full || wanted_here == wanted_in_full && looks_so && !has_numbers
    };
    rows[..full].iter().take_while(is_title).count()
}

/// Whether nothing shows that the first row is a title, and not a header of one name. The rows below
/// would then have an unnamed column or, if the delimiter `is_guess`, have it in their text.
fn title_may_be_header(rows: &[SampleRow], wanted: &[String], is_guess: bool) -> bool {
    let [title, header, below @ ..] = rows else { return false };
    let could_be = match title.cells.len() {
        1 => is_guess,
        cells => cells == 2 && title.filled() == 1,
    };
    let is_set_apart = title.above_gap || title.cells[0].starts_with('#');
    let heads_numbers = below.iter().flat_map(|row| &row.cells).any(|cell| is_number(cell));
    could_be && !is_set_apart && !heads_numbers && count_wanted(&header.cells, wanted) == 0
}

fn is_number(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
}

impl SampleRow {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    /// The number of cells without the empty ones at the end.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
    }
}
