//! CSV as spreadsheets save it: any usual delimiter, encoding and line ending, and a title above the header.

use std::path::Path;

use anyhow::{Context, bail};
use unicode_normalization::UnicodeNormalization;

use crate::terminal::shortened;
use crate::text_file;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down the header may be.
const HEADER_ROWS: usize = 30;

/// The headings that a column may have, the best first, in lowercase and without punctuation.
pub type Column = &'static [&'static str];

/// The cells of the columns that were asked for, trimmed.
pub struct Row<const CELLS: usize> {
    pub line: usize,
    pub cells: [String; CELLS],
}

pub fn read<const CELLS: usize>(path: &Path, columns: [Column; CELLS]) -> anyhow::Result<Vec<Row<CELLS>>> {
    let (text, name) = (text_of(path)?, path.display());
    let mut lines = DELIMITERS.map(|delimiter| records(&text, delimiter));
    let found = lines.iter_mut().find_map(|records| {
        let places = |(line, cells): (usize, Vec<String>)| Some((line, locate(&cells, columns)?, cells));
        Some((records.by_ref().take(HEADER_ROWS).find_map(places)?, records))
    });
    let Some(((header_line, places, header), records)) = found else {
        let wanted = columns.map(|column| column[0]).join(",");
        let first = (1..).zip(text.lines()).find(|(_, line)| !line.trim().is_empty());
        let (line, first) =
            first.with_context(|| format!("{name} is empty; it needs the columns {wanted}"))?;
        bail!(
            "{name}, line {line}: expected a header with the columns {wanted}, and found {:?}",
            shortened(first, 80)
        );
    };
    for place in places {
        if header.iter().filter(|it| heading(it) == heading(&header[place])).count() > 1 {
            bail!("{name}, line {header_line}: two columns are named {:?}; keep one", header[place]);
        }
    }

    let mut rows = Vec::new();
    // Files that were joined repeat their header.
    for (line, mut cells) in records.filter(|(_, cells)| *cells != header) {
        let is_short = places.iter().any(|place| *place >= cells.len());
        if is_short || cells.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            bail!(
                "{name}, line {line}: the header has {} cells and this row has {}; check its delimiters and quotes",
                header.len(),
                cells.len()
            );
        }
        rows.push(Row { line, cells: places.map(|place| std::mem::take(&mut cells[place])) });
    }
    Ok(rows)
}

/// A cell that a spreadsheet shows as it is, and does not run as a formula.
pub fn as_text(cell: &str) -> String {
    let is_number = cell.bytes().skip(1).all(|byte| byte.is_ascii_digit());
    match cell.chars().next() {
        Some('+' | '-') if is_number => cell.into(),
        Some('=' | '+' | '-' | '@') => format!("'{cell}"),
        _ => cell.into(),
    }
}

fn text_of(path: &Path) -> anyhow::Result<String> {
    let bytes = text_file::read_bytes(path, u64::MAX)?;
    // What is not Unicode is most likely from Excel in Western Europe or the Americas.
    let text = text_file::decode(&bytes).unwrap_or_else(|| encoding_rs::WINDOWS_1252.decode(&bytes).0.into());
    if text.contains('\0') {
        bail!("{} is not text; if it is a workbook, save its sheet as CSV", path.display());
    }
    // One file may spell an accent as one character, and the next as two.
    let text = if text.is_ascii() { text } else { text.nfc().collect() };
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The rows that are not blank, each with the line that it starts on.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Flexible reading of valid text in memory has no way to fail.
    let rows = reader.into_records().flatten().map(move |record| {
        let (line, byte) = record.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        // The reader gives the place where it began to look, before any empty lines.
        let empty_lines = text.as_bytes().iter().skip(byte).take_while(|byte| **byte == b'\n').count();
        (line + empty_lines, record.iter().map(trimmed).collect::<Vec<_>>())
    });
    rows.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()))
}

/// The reader leaves the quotes on a cell that has a space before them.
fn trimmed(cell: &str) -> String {
    let bare =
        cell.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\u{feff}' | '\u{200b}'));
    let quoted = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    quoted.filter(|_| cell.starts_with(' ')).unwrap_or(bare).into()
}

fn heading(cell: &str) -> String {
    cell.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Where each column is, if this row is the header.
fn locate<const CELLS: usize>(cells: &[String], columns: [Column; CELLS]) -> Option<[usize; CELLS]> {
    let headings: Vec<String> = cells.iter().map(|cell| heading(cell)).collect();
    let place = |column: &Column| column.iter().find_map(|name| headings.iter().position(|it| it == name));
    columns.iter().map(place).collect::<Option<Vec<_>>>()?.try_into().ok()
}
