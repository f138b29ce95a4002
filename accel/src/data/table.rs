//! Tables of numbers as text: CSV, and what spreadsheets, pandas, R and NumPy save in its place.
//!
//! The separator is a semicolon, a tab, a comma or spaces. Lines end in LF, CR or both. Empty rows
//! and comments after `# ` are skipped. Numbers have a decimal point, or a decimal comma.
//!
//! ```
//! use cyclane_accel::data::table;
//! use ndarray::array;
//!
//! let saved = "Probe 7\r\n\r\nheight;width\r\n1,5;2\r\n-0,25;4\r\n";
//! let names = ["width", "height"].map(String::from);
//! assert_eq!(table::matrix(saved.as_bytes(), 2, &names)?, array![[2.0, 1.5], [4.0, -0.25]]);
//! # Ok::<(), table::TableError>(())
//! ```

use cyclane_import::text::{DecodeError, decode};
use ndarray::Array2;

/// Why a table was refused. Lines and columns count from 1.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum TableError {
    #[error(transparent)]
    Encoding(#[from] DecodeError),
    #[error("it has no header that names {0}")]
    NoHeader(String),
    #[error("its header has {0} twice")]
    DuplicateColumn(String),
    #[error(
        "line {0} counts the columns, so it may be a header or a row; remove it if it is a header, \
         or else write its first number with a point"
    )]
    AmbiguousHeader(u64),
    #[error("line {0} has a quote that does not close on that line; close it or remove it")]
    OpenQuote(u64),
    #[error("line {line} has {found} values, but the table has {columns} columns")]
    RowLength { line: u64, found: usize, columns: usize },
    #[error("line {line} has {text:?} for {column}; write {wanted}")]
    Cell { line: u64, column: String, text: String, wanted: &'static str },
}

/// A table with a header. Its rows are parsed as they are asked for.
pub struct TextTable {
    /// Comments are left as empty lines, so that the others keep their numbers.
    text: String,
    separator: char,
    has_decimal_commas: bool,
    /// The rows are all that lies below it.
    header: Record,
}

/// A line that is not empty.
#[derive(Clone, Default)]
pub struct Record {
    line: u64,
    /// Without the empty ones at its end.
    cells: Vec<String>,
}

impl TextTable {
    /// The table below the first line that holds all of `names`, which are in lower case.
    pub fn with_header(bytes: &[u8], names: &[&str]) -> Result<Self, TableError> {
        let text = text(bytes, names)?;
        let lines = Vec::from_iter(text.lines());
        let is_header = |line: &&str| names.iter().all(|name| line.to_lowercase().contains(name));
        let plain = lines.iter().position(|line| is_header(line) && !is_comment(line));
        // NumPy writes its header as a comment.
        let at = plain.or_else(|| lines.iter().rposition(is_header));
        let at = at.ok_or_else(|| TableError::NoHeader(names.join(" and ")))?;
        let text = "\n".repeat(at) + lines[at..].join("\n").trim_start_matches(['#', ' ']);
        let table = Self::new(&text, lines[at]);
        let header = table.records().next().transpose()?.unwrap_or_default();
        Ok(Self { header, ..table })
    }

    /// The names of the columns.
    pub fn header(&self) -> &[String] {
        &self.header.cells
    }

    /// The column whose name is one of `spellings`. Case counts only where it tells two apart.
    pub fn column(&self, spellings: &[&str]) -> Result<Option<usize>, TableError> {
        let find = |is_same: fn(&str, &str) -> bool| {
            let is_named = |&at: &usize| spellings.iter().any(|s| is_same(s, &self.header()[at]));
            Vec::from_iter((0..self.header().len()).filter(is_named))
        };
        match (&find(str::eq_ignore_ascii_case)[..], &find(|a, b| a == b)[..]) {
            ([], _) => Ok(None),
            (&[column], _) => Ok(Some(column)),
            (_, &[column]) if spellings.len() == 1 => Ok(Some(column)),
            _ => Err(TableError::DuplicateColumn(spellings[0].to_owned())),
        }
    }

    /// The rows below the header. One may be shorter than that, but not longer.
    pub fn rows(&self) -> impl Iterator<Item = Result<Record, TableError>> {
        let columns = self.header().len();
        self.records().map(move |row| row?.checked(columns, |found| found <= columns))
    }

    /// The number in a cell. `1,234` and `1.234` are refused where the mark may group thousands.
    pub fn number(&self, row: &Record, column: usize) -> Result<f64, TableError> {
        let cell = row.cell(column);
        let wanted = match (parse(cell), self.has_decimal_commas) {
            (Some(value), true) if !is_grouped(cell, '.') => return Ok(value),
            (Some(value), false) if !cell.contains(',') => return Ok(value),
            (Some(_), _) => {
                "it with no mark between thousands, and all numbers with a decimal point"
            }
            (None, _) => "a number, such as -1.5 or 2e-3",
        };
        Err(self.bad_cell(row, column, wanted))
    }

    /// The whole number in a cell. It takes NumPy's `1.2e+01`, but not `12.000`, which may be twelve thousand.
    pub fn integer(&self, row: &Record, column: usize) -> Result<i64, TableError> {
        let is_clear = !is_grouped(row.cell(column), '.') && !is_grouped(row.cell(column), ',');
        let is_whole = |value: &f64| is_clear && value.fract() == 0.0 && value.abs() < 1e15;
        let value = parse(row.cell(column)).filter(is_whole).map(|value| value as i64);
        value.ok_or_else(|| self.bad_cell(row, column, "a whole number, such as 1204"))
    }

    /// All lines of `text`, whose separator the `sample` line shows.
    fn new(text: &str, sample: &str) -> Self {
        let unquoted = String::from_iter(sample.trim().split('"').step_by(2)).replace(",\t", ",");
        let separator = ";\t, ".chars().find(|&mark| unquoted.contains(mark)).unwrap_or(',');
        let lines = text.lines().flat_map(|line| [if is_comment(line) { "" } else { line }, "\n"]);
        let (text, header) = (lines.collect(), Record::default());
        let table = Self { text, separator, has_decimal_commas: false, header };
        let has_decimal_commas = (table.records().flatten().flat_map(|row| row.cells))
            .any(|cell| cell.contains(',') && !is_grouped(&cell, ',') && parse(&cell).is_some());
        Self { has_decimal_commas, ..table }
    }

    fn records(&self) -> impl Iterator<Item = Result<Record, TableError>> {
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).flexible(true).delimiter(self.separator as u8);
        reader.from_reader(self.text.as_bytes()).into_records().filter_map(|record| {
            let record = record.expect("text in memory is read whatever it holds");
            // A record's position is before the empty lines that lead up to it.
            let start = record.position()?;
            let empty = self.text.bytes().skip(start.byte() as usize).take_while(|&b| b == b'\n');
            let line = start.line() + empty.count() as u64;
            // A quoted cell may have several lines, but none that looks like a row.
            let is_row = |line: &str| line.split(self.separator).count() >= record.len().max(2);
            if record.iter().any(|cell| cell.trim().contains('\n') && cell.lines().any(is_row)) {
                return Some(Err(TableError::OpenQuote(line)));
            }
            let cells = record.iter().filter(|cell| self.separator != ' ' || !cell.is_empty());
            let mut cells = Vec::from_iter(cells.map(|cell| cell.trim().trim_matches('"').into()));
            while cells.pop_if(|cell: &mut String| cell.is_empty()).is_some() {}
            (line > self.header.line && !cells.is_empty()).then_some(Ok(Record { line, cells }))
        })
    }

    fn bad_cell(&self, row: &Record, column: usize, wanted: &'static str) -> TableError {
        let (line, text) = (row.line, row.cell(column).to_owned());
        let name = Some(self.header.cell(column)).filter(|name| name.contains(char::is_alphabetic));
        let column = name.map_or_else(|| format!("column {}", column + 1), str::to_owned);
        TableError::Cell { line, column, text, wanted }
    }
}

/// The numbers of a table that may have a title and a header, and whose rows should have `width`.
///
/// If the header has all of `names`, they choose the columns. Otherwise it gives all columns, however
/// many those are, but for the unnamed index of pandas and R, and for surplus columns of mere text.
pub fn matrix(bytes: &[u8], width: usize, names: &[String]) -> Result<Array2<f64>, TableError> {
    let text = text(bytes, names)?;
    let has_data = |line: &&str| line.contains(|c: char| c.is_ascii_digit()) && !is_comment(line);
    let mut table = TextTable::new(&text, text.lines().rfind(has_data).unwrap_or(""));
    table.header = find_header(&table, width, names)?;
    let first = table.records().next().transpose()?.unwrap_or_default();
    let found = first.cells.len();
    let has_names = table.header().len() >= found;
    table.header.cells.truncate(if has_names { found } else { 0 });

    let named = names.iter().map(|name| table.column(&[name])).collect::<Result<Option<_>, _>>()?;
    let is_index = |name: &&String| name.is_empty() || name.starts_with("Unnamed: ");
    let columns = named.filter(|columns: &Vec<usize>| !columns.is_empty()).unwrap_or_else(|| {
        let all = Vec::from_iter(table.header().iter().take_while(is_index).count()..found);
        let is_numeric = |&column: &usize| {
            let has_number = |row: &Record| parse(row.cell(column)).is_some();
            has_number(&first) || table.records().flatten().any(|row| has_number(&row))
        };
        let numeric = Vec::from_iter(all.iter().copied().filter(is_numeric));
        if numeric.len() == width { numeric } else { all }
    });
    let mut values = Array2::zeros((0, columns.len()));
    for row in table.records() {
        let row = row?.checked(found, |length| length == found)?;
        let numbers = columns.iter().map(|&column| table.number(&row, column));
        let numbers = numbers.collect::<Result<Vec<_>, _>>()?;
        values.push_row(ndarray::aview1(&numbers)).expect("it has a number for each column");
    }
    Ok(values)
}

/// The names of the columns, if there are any, under the number of the last line above the rows.
fn find_header(table: &TextTable, width: usize, names: &[String]) -> Result<Record, TableError> {
    let mut rows = table.records().peekable();
    let mut header = Record::default();
    // Of a title, names and units, the names are the ones asked for, or else make the widest line.
    let has =
        |row: &Record, name: &str| row.cells.iter().any(|cell| cell.eq_ignore_ascii_case(name));
    let rank = |row: &Record| (names.iter().all(|name| has(row, name)), row.cells.len());
    let is_text = |row: &Record| row.cells.iter().all(|cell| parse(cell).is_none());
    while let Some(Ok(row)) = rows.next_if(|row| row.as_ref().is_ok_and(is_text)) {
        header.line = row.line;
        header = if rank(&row) >= rank(&header) { row } else { header };
    }
    let (Some(Ok(first)), Some(Ok(second))) = (rows.next(), rows.peek()) else { return Ok(header) };
    let (length, has_index) = (first.cells.len(), !second.cells[0].is_empty());

    // The first line with a number is a header all the same, if it numbers the columns.
    let counts = |cells: &[String], from| (from..).zip(cells).all(|(n, c)| *c == format!("{n}"));
    let mut has_points = rows.flatten().flat_map(|row| row.cells).map(|cell| cell.contains(POINTS));
    let is_header = match &first.cells[..] {
        _ if header.cells.len() == length => Some(false),
        // With just `width` cells, it may be a row that lacks its first value.
        [index, rest @ ..] if index.is_empty() => {
            Some(has_index && (length != width || counts(rest, 0)))
        }
        // pandas would have written these with a point too, if they were a row.
        cells if counts(cells, 0) => match (has_points.all(|has| has), length) {
            (true, 2..) => Some(true),
            (false, ..=2) => Some(false),
            _ => None,
        },
        cells if counts(cells, 1) && (length > 3 || length > 1 && has_points.any(|has| has)) => {
            None
        }
        _ => Some(false),
    };
    Ok(if is_header.ok_or(TableError::AmbiguousHeader(first.line))? { first } else { header })
}

/// What a whole number is written without.
const POINTS: [char; 4] = ['.', ',', 'e', 'E'];

impl Record {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn checked(self, columns: usize, fits: impl Fn(usize) -> bool) -> Result<Self, TableError> {
        let (line, found) = (self.line, self.cells.len());
        fits(found).then_some(self).ok_or(TableError::RowLength { line, found, columns })
    }
}

/// The text, with LF for each line end. A title may hold any bytes: no number is read from malformed
/// ones, and none of `names` is missed for them while those are ASCII.
fn text(bytes: &[u8], names: &[impl AsRef<str>]) -> Result<String, DecodeError> {
    let text = match decode(bytes) {
        Err(error) if names.iter().all(|name| name.as_ref().is_ascii()) => {
            error.into_lossy().into()
        }
        text => text?,
    };
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// A spreadsheet's `#N/A` is no comment.
fn is_comment(line: &str) -> bool {
    line.trim_start_matches('"').split_whitespace().next() == Some("#")
}

/// A number with either decimal mark, and either minus sign.
fn parse(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('−', "-").parse()).ok()
}

/// Whether `mark` may stand between the thousands of a whole number, as in `12,500`.
fn is_grouped(cell: &str, mark: char) -> bool {
    cell.trim_start_matches(['+', '-', '−']).split_once(mark).is_some_and(|(high, low)| {
        let is_digits = low.len() == 3 && low.bytes().all(|digit| digit.is_ascii_digit());
        is_digits && (1..=3).contains(&high.len()) && !high.starts_with('0')
    })
}
