//! One table's columns as cells: which are shown, under what heading, and in what form.

use stat_formula::{Column, Kind, Numbers};
use stat_types::{Groups, Level};

use super::cell::{Cell, Form, Number};
use super::page::Medium;
use super::rounding::{self, IMPRECISE_CV, ON_ESTIMATE_SCALE};
use super::wide::{self, Wide};
use crate::{CODE_OF, Document, Error, Locale, Table};

/// Columns that every result has, but that are worth a reader's eye only where they hold something.
const OCCASIONAL: [&str; 3] = ["cases", "skipped_replicates", "note"];
/// What an adjusted interval rests on. Files of data keep it, and a note tells a reader the gist.
const ADJUSTMENT: [&str; 3] = ["adjusted_se", "adjusted_df", "skewness"];
/// The workings of an interval, which a published table of estimates leaves out.
const WORKINGS: [&str; 4] = ["df", "adjusted_se", "adjusted_df", "skewness"];
/// Fields whose numbers may be codes or years, and so have no mark between thousands.
const UNPARTED: [&str; 5] = ["seed", "level", "low", "high", "x_mean"];
/// More notes on single cells than this would bury a wide table.
const MOST_CELL_NOTES: usize = 10;

pub struct Grid {
    pub columns: Vec<Printed>,
    /// Lines that explain the cells.
    pub footnotes: Vec<String>,
    /// What the brackets of a [`Cell::Estimate`] hold, where the footer does not say.
    pub brackets: Option<String>,
}

/// A column ready to write.
pub struct Printed {
    pub heading: String,
    pub cells: Vec<Cell>,
    pub on_the_left: bool,
    /// Whether its cells keep a place for the mark.
    pub has_marks: bool,
}

/// The heading of a field that results have.
pub fn heading(field: &str, level: Level, locale: Locale) -> Option<String> {
    Some(locale.heading(field)?.replace("{}", &locale.number(&level.to_string(), false)))
}

impl Grid {
    /// The first `limit` rows of a table.
    pub fn of(
        table: &Table,
        document: &Document,
        medium: Medium,
        limit: usize,
    ) -> Result<Self, Error> {
        let is_wide = !table.wide_keys().is_empty();
        let all = table.rows.num_rows();
        let columns = if table.is_thinned && all > limit && limit > 1 {
            let rows: Vec<u32> =
                (0..limit).map(|at| (at * (all - 1) / (limit - 1)) as u32).collect();
            Column::all_of(&table.rows)?.iter().map(|column| column.take(&rows)).collect()
        } else {
            Column::all_of(&table.rows.slice(0, if is_wide { all } else { all.min(limit) }))?
        };
        let maker = Maker::new(columns, document, medium, is_wide);
        let (mut grid, height) = if is_wide {
            let wide = Wide::of(&table.rows, table.wide_keys())?;
            (maker.wide(&wide, limit), wide.first_rows.len())
        } else {
            (maker.long(), all)
        };
        let say = |english: String| document.layout.locale.translate(&english).into_owned();
        let marked = || grid.columns.iter().flat_map(|c| &c.cells).filter(|cell| cell.is_marked());
        if marked().next().is_some() {
            let is_unseen = |cell: &Cell| matches!(cell, Cell::Estimate(_, None));
            let or =
                if marked().any(is_unseen) { ", or the sample shows no variation" } else { "" };
            let percent = 100.0 * IMPRECISE_CV;
            grid.footnotes.insert(0, say(format!("* imprecise: the CV is over {percent}%{or}")));
        }
        if height > limit && table.is_thinned {
            grid.footnotes.insert(0, say(format!("{limit} of {height} rows, evenly spaced")));
        } else if height > limit {
            grid.footnotes.insert(0, say(format!("… and {} more rows", height - limit)));
        }
        Ok(grid)
    }

    pub fn height(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// The lines under the table in a format that puts errors in brackets.
    pub fn lines_under(&self) -> impl Iterator<Item = &String> {
        self.brackets.iter().chain(&self.footnotes)
    }
}

/// Makes the cells of one table.
struct Maker<'a> {
    columns: Vec<Column>,
    document: &'a Document,
    locale: Locale,
    /// Whether it is for other readers than the one who asked.
    is_published: bool,
    is_wide: bool,
    /// How many of the columns are keys of estimates.
    keys: usize,
    /// The form of each row's estimate, if it has a standard error.
    forms: Option<Vec<Form>>,
}

impl<'a> Maker<'a> {
    fn new(columns: Vec<Column>, document: &'a Document, medium: Medium, is_wide: bool) -> Self {
        let at = wide::estimates_at(&columns);
        let mut maker = Self {
            columns,
            document,
            locale: document.layout.locale,
            is_published: medium != Medium::Terminal,
            is_wide,
            keys: at.unwrap_or(0),
            forms: None,
        };
        let estimates = at.and_then(|at| maker.columns[at].numbers().ok());
        if let Some((estimates, errors)) = estimates.zip(maker.numbers("std_error")) {
            let groups =
                |name| maker.column(name).map_or(Groups::single(errors.len()), Column::groups);
            // The indices of one variable differ in their units, as terms do.
            let terms = groups("term");
            let terms = terms.cross(&groups("index")).map_or(terms, |(both, _)| both);
            let digits = if medium == Medium::File || is_wide { 2 } else { 4 };
            let forms = rounding::by_error(&estimates, &errors, &terms, digits, document.layout);
            maker.forms = Some(forms);
        }
        maker
    }

    fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name() == name)
    }

    fn numbers(&self, name: &str) -> Option<Numbers> {
        self.column(name)?.numbers().ok()
    }

    /// A simulated measure is shown with its Monte Carlo error in brackets.
    fn mcse(&self, name: &str) -> Option<Numbers> {
        self.numbers(&format!("{name}_mcse")).filter(|_| self.forms.is_none())
    }

    fn long(&self) -> Grid {
        let is_adjusted = self.columns.iter().any(|column| column.name() == "adjusted_df");
        let mut columns = Vec::new();
        for (at, column) in self.columns.iter().enumerate() {
            let name = column.name();
            let is_hidden = OCCASIONAL.contains(&name) && is_blank(column)
                || is_adjusted && ADJUSTMENT.contains(&name)
                || self.is_published && self.keys > 0 && WORKINGS.contains(&name)
                || self.is_published && at < self.keys && self.is_in_title(column, self.keys)
                || column.metadata(CODE_OF).is_some()
                || name.strip_suffix("_mcse").is_some_and(|of| self.mcse(of).is_some());
            if !is_hidden {
                columns.extend(self.codes_of(name).map(|codes| self.codes(name, codes)));
                columns.push(if at < self.keys { self.key(column) } else { self.values(column) });
            }
        }
        Grid { columns, footnotes: Vec::new(), brackets: None }
    }

    fn wide(&self, wide: &Wide, limit: usize) -> Grid {
        let shown: Vec<u32> = (0..wide.first_rows.len().min(limit) as u32).collect();
        let mut columns = Vec::new();
        for key in wide.down.iter().filter(|key| !self.is_in_title(key, wide.down.len())) {
            let codes =
                self.codes_of(key.name()).map(|all| all.take(&wide.first_rows).take(&shown));
            columns.extend(codes.map(|codes| self.codes(key.name(), &codes)));
            columns.push(self.key(&key.take(&shown)));
        }
        let estimates = self.values(&self.columns[self.keys]).cells;
        let errors = self.column("std_error").map(|errors| self.values(errors).cells);
        let cvs = self.numbers("cv");
        let limits = self.numbers("conf_low").zip(self.numbers("conf_high"));
        let cell = |row: &Option<usize>| {
            let Some(row) = *row else { return Cell::Missing };
            let Cell::Number(estimate) = estimates[row] else { return Cell::Missing };
            // An error of zero would pass for certainty, with no interval here to say otherwise.
            let width = limits.as_ref().map_or(0.0, |(lows, highs)| highs[row] - lows[row]);
            let is_zero = |error: &Cell| matches!(error, Cell::Number(e) if e.value < 1e-9 * width);
            if errors.as_ref().is_some_and(|errors| is_zero(&errors[row])) {
                let is_marked = width > IMPRECISE_CV * estimate.value.abs();
                return Cell::Estimate(Number { is_marked, ..estimate }, None);
            }
            let is_marked = cvs.as_ref().is_some_and(|cvs| cvs[row] > IMPRECISE_CV);
            let error = match errors.as_ref().map(|errors| &errors[row]) {
                Some(Cell::Number(error)) => Some(*error),
                _ => None,
            };
            Cell::Estimate(Number { is_marked, ..estimate }, error)
        };
        let across: Vec<Printed> = wide.across.iter().map(|key| self.key(key)).collect();
        for (index, rows) in wide.cells.iter().enumerate() {
            let cells: Vec<Cell> = rows.iter().take(limit).map(cell).collect();
            let words = across.iter().map(|key| &key.cells[index]).filter(|c| **c != Cell::Blank);
            let words: Vec<_> = words.map(|cell| cell.text(self.locale)).collect();
            let has_marks = cells.iter().any(Cell::is_marked);
            columns.push(Printed {
                heading: words.join(", "),
                cells,
                on_the_left: false,
                has_marks,
            });
        }
        let say = |english: &str| self.locale.translate(english).into_owned();
        let names: Vec<&str> = across.iter().map(|key| key.heading.as_str()).collect();
        let mut footnotes = vec![say(&format!("Columns: {}", names.join(", ")))];
        footnotes.extend(self.notes_on_cells());
        Grid {
            columns,
            footnotes,
            brackets: errors.map(|_| say("Standard errors are in brackets.")),
        }
    }

    /// The column `note`, for which a wide table has no room.
    fn notes_on_cells(&self) -> Vec<String> {
        const NAMED: usize = 5;
        let Some(notes) = self.column("note") else { return Vec::new() };
        let keys = &self.columns[..self.keys];
        let keys: Vec<Column> =
            keys.iter().filter(|key| !self.is_in_title(key, self.keys)).cloned().collect();
        let line = |rows: &[u32]| {
            let note = notes.text(*rows.first()? as usize)?;
            let named = rows.iter().take(NAMED);
            let mut cells: Vec<String> =
                named.map(|&row| wide::label(&keys, row as usize, self.locale)).collect();
            cells.extend((rows.len() > NAMED).then(|| "…".to_owned()));
            Some(format!("{}: {}", cells.join("; "), self.locale.translate(&note)))
        };
        notes.groups().members().iter().filter_map(line).take(MOST_CELL_NOTES).collect()
    }

    /// Whether a key, one of so many, only repeats the variable that the title names.
    fn is_in_title(&self, key: &Column, keys: usize) -> bool {
        key.name() == "term" && keys > 1 && key.groups().count() == 1
    }

    fn codes_of(&self, key: &str) -> Option<&Column> {
        let mut columns = self.columns.iter().filter(|_| self.document.layout.codes);
        columns.find(|column| column.metadata(CODE_OF) == Some(key))
    }

    fn codes(&self, key: &str, codes: &Column) -> Printed {
        let cell = |row| codes.text(row).map_or(Cell::Blank, |code| Cell::Text(code.into_owned()));
        let heading = match self.is_published {
            true => format!("{key} ({})", self.locale.translate("code")),
            false => codes.name().to_owned(),
        };
        let cells = (0..codes.len()).map(cell).collect();
        Printed { heading, cells, on_the_left: true, has_marks: false }
    }

    /// What a variable's name stands for.
    fn meaning(&self, name: &str) -> Option<String> {
        self.document.glossary.get(name).filter(|_| self.is_published).cloned()
    }

    fn heading(&self, name: &str) -> String {
        let in_words = self.is_published || self.locale != Locale::English;
        let known = || heading(name, self.document.level, self.locale).filter(|_| in_words);
        self.meaning(name).or_else(known).unwrap_or_else(|| name.to_owned())
    }

    /// A column that names the rows of estimates.
    fn key(&self, key: &Column) -> Printed {
        let mut printed = self.values(key);
        for (row, cell) in printed.cells.iter_mut().enumerate() {
            match cell {
                Cell::Missing if self.is_published || self.is_wide => {
                    *cell = wide::key_text(key, row, self.locale).map_or(Cell::Blank, Cell::Text);
                }
                Cell::Text(name) if key.name() == "term" => {
                    *name = self.meaning(name).unwrap_or_else(|| name.clone());
                }
                _ => {}
            }
        }
        printed
    }

    fn values(&self, column: &Column) -> Printed {
        let (name, column) = (column.name(), column.labelled());
        let known = self.locale.heading(name).is_some() && !UNPARTED.contains(&name);
        let has_thousands = known && (self.is_published || self.locale != Locale::English);
        let numbers = matches!(column.kind(), Kind::Number | Kind::Whole)
            .then(|| column.numbers().ok())
            .flatten();
        let by_row = self.forms.as_ref().filter(|_| ON_ESTIMATE_SCALE.contains(&name));
        let shared = match (&numbers, by_row) {
            (Some(_), None) if column.kind() == Kind::Whole => Form::Fixed(0),
            (Some(numbers), None) => self.shared_form(name, numbers),
            _ => rounding::PLAIN,
        };
        let errors = self.mcse(name);
        let number = |value, form| Number { has_thousands, ..Number::new(value, form) };
        let cell = |row: usize| match numbers.as_ref().map(|numbers| numbers[row]) {
            Some(value) if value.is_nan() => Cell::Missing,
            // A long identifier would lose digits as a number.
            Some(value) if column.kind() == Kind::Number || value.abs() < 1e15 => match &errors {
                Some(errors) => {
                    let [own, of_error] = rounding::with_error(errors[row]);
                    let error = Some(number(errors[row], of_error)).filter(|e| !e.value.is_nan());
                    Cell::Estimate(number(value, own), error)
                }
                None => Cell::Number(Number {
                    is_marked: name == "cv" && value > IMPRECISE_CV,
                    ..number(value, by_row.map_or(shared, |forms| forms[row]))
                }),
            },
            _ => match column.text(row) {
                None if name == "note" => Cell::Blank,
                None => Cell::Missing,
                Some(text) if name == "note" || column.kind() == Kind::Boolean => {
                    Cell::Text(self.locale.translate(&text).into_owned())
                }
                Some(text) => Cell::Text(self.locale.value(name, &text).to_owned()),
            },
        };
        Printed {
            heading: self.heading(name),
            cells: (0..column.len()).map(cell).collect(),
            on_the_left: numbers.is_none(),
            has_marks: name == "cv",
        }
    }

    /// The form of a column that no standard error rounds. Without estimates, the digits that the
    /// reader asked for are those of every column.
    fn shared_form(&self, name: &str, numbers: &[f64]) -> Form {
        let layout = self.document.layout;
        let digits = layout.digits.filter(|_| self.forms.is_none());
        match rounding::by_name(name) {
            Some(form) => form,
            None if layout.percent && name == "share" => Form::Percent(digits.unwrap_or(1)),
            None => {
                let decimals = digits.or_else(|| rounding::shared_decimals(numbers));
                decimals.map_or(rounding::PLAIN, Form::Fixed)
            }
        }
    }
}

/// Whether a column holds nothing but nulls and zeros.
fn is_blank(column: &Column) -> bool {
    (0..column.len()).all(|row| column.text(row).is_none_or(|text| text == "0"))
}
