//! Which of several layouts, dictionaries and tables of deflators is a file's own.

use std::collections::HashSet;

use stat_io::{FileStart, Layout, LayoutField};

use crate::documentation::only;
use crate::scope::Scope;
use crate::{Deflators, Dictionary, Error, Quarter};

/// The layout of a file of IBGE's records, declared [whole](Layout::whole). It is the one whose
/// length is that of the records, and whose name suits the file's name and year.
///
/// # Errors
/// If none fits, or several that differ fit equally well.
pub fn layout_for(start: &FileStart, layouts: &[Layout]) -> Result<Layout, Error> {
    let has_length =
        |layout: &&Layout| start.line_len.is_some_and(|len| layout.record_len() == Some(len));
    let scope_under = |layout: &Layout| Scope::of(&start.file).in_year(year_under(start, layout));
    let mut fitting: Vec<&Layout> = layouts.iter().collect();
    // Without one of the right length, reading tells whether the lines are merely padded.
    if fitting.iter().any(has_length) {
        fitting.retain(has_length);
    }
    let names = fitting.iter().map(|layout| layout.name().to_owned()).collect();
    fitting.retain(|layout| !scope_under(layout).contradicts(&Scope::of(layout.name())));
    let best = best_by(fitting, |layout| scope_under(layout).likeness(&Scope::of(layout.name())));
    let file = start.file.clone();
    let Some(&first) = best.first() else {
        return Err(Error::OtherFilesDocuments { file, kind: "layout", documents: names });
    };
    if best.iter().all(|layout| reads_alike(layout, first)) {
        return Ok(first.clone().whole());
    }
    let files = best.iter().map(|layout| layout.name().to_owned()).collect();
    match start.line_len {
        Some(len) if !has_length(&first) => Err(Error::NoLayoutFits { file, len, layouts: files }),
        _ => Err(Error::AmbiguousDocumentation { kind: "layout", files }),
    }
}

/// The dictionary of a file with these columns: of those whose name suits the file's, the one
/// that lists its columns most nearly. `layout` is the name of the file's layout, if it has one.
///
/// # Errors
/// If all are named for other files, or the best ones disagree on a column.
pub fn dictionary_for<'a>(
    file: &str,
    layout: Option<&str>,
    columns: &[&str],
    dictionaries: &'a [Dictionary],
) -> Result<&'a Dictionary, Error> {
    let scopes = [Some(file), layout].into_iter().flatten().map(Scope::of).collect::<Vec<_>>();
    let suits = |dictionary: &&Dictionary| {
        !scopes.iter().any(|scope| scope.contradicts(&Scope::of(dictionary.name())))
    };
    let wanted: HashSet<String> = columns.iter().map(|name| name.trim().to_uppercase()).collect();
    let best = best_by(dictionaries.iter().filter(suits).collect(), |dictionary| {
        let listed = dictionary.variables().iter().map(|variable| variable.name.to_uppercase());
        let known = listed.filter(|name| wanted.contains(name)).count();
        let is_exact = known == dictionary.variables().len();
        let own = Scope::of(dictionary.name());
        (known, is_exact, scopes.iter().map(|scope| scope.likeness(&own)).collect::<Vec<_>>())
    });
    let Some(&first) = best.first() else {
        let documents = dictionaries.iter().map(|all| all.name().to_owned()).collect();
        return Err(Error::OtherFilesDocuments {
            file: file.into(),
            kind: "dictionary",
            documents,
        });
    };
    let reading = |dictionary: &'a Dictionary, name: &str| {
        dictionary.variable(name).map(|variable| (variable.is_number, &variable.labels))
    };
    if best[1..].iter().any(|other| wanted.iter().any(|n| reading(other, n) != reading(first, n))) {
        let files = best.iter().map(|dictionary| dictionary.name().to_owned()).collect();
        return Err(Error::AmbiguousDocumentation { kind: "dictionary", files });
    }
    Ok(first)
}

/// The table with this factor for all these quarters. Each has its own base of prices, so one must
/// serve the whole stack. If none reaches them all, it is the one that runs latest.
///
/// # Errors
/// If several do.
pub fn deflators_for<'a>(
    factor: &str,
    quarters: &[Quarter],
    tables: &'a [Deflators],
) -> Result<Option<&'a Deflators>, Error> {
    let has_factor =
        || tables.iter().filter(|table| table.names().iter().any(|name| name == factor));
    let reaches_all = |table: &&Deflators| {
        let [first, last] = table.span();
        quarters.iter().all(|quarter| (first..=last).contains(quarter))
    };
    let found = only(has_factor().filter(reaches_all).collect(), "table of deflators", |table| {
        table.name()
    })?;
    Ok(found.or_else(|| has_factor().max_by_key(|table| table.span()[1])))
}

/// Those that share the highest score.
fn best_by<T, S: Ord>(all: Vec<&T>, score: impl Fn(&T) -> S) -> Vec<&T> {
    let best = all.iter().map(|one| score(one)).max();
    all.into_iter().filter(|one| Some(score(one)) == best).collect()
}

/// The year of the first record, if it is read by this layout.
fn year_under(start: &FileStart, layout: &Layout) -> Option<u16> {
    let field = layout.fields().iter().find(|field| field.name.eq_ignore_ascii_case("Ano"))?;
    let year = start.first_line.get(field.start..field.start + field.width)?.parse().ok();
    year.filter(|year| (2012..2100).contains(year))
}

/// Whether two layouts give the same columns, whatever their comments and line ends.
pub(crate) fn reads_alike(a: &Layout, b: &Layout) -> bool {
    let place = |f: &LayoutField| (f.name.to_uppercase(), f.start, f.width, f.is_code, f.decimals);
    a.fields().iter().map(place).eq(b.fields().iter().map(place))
}
