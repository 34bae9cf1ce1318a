use amostra::report::{Rows, by_group};
use amostra::{Column, Data, Error, Report, Result};
use stat_types::{Estimate, Interval};

#[test]
fn the_standard_error_sets_the_rounding_and_a_large_cv_is_marked() -> Result<()> {
    let mut rows = Rows::default();
    for (term, value, error) in
        [("Branca", 2753.6897, 47.8003), ("Indígena\u{1b}", 301.0, 101.8823)]
    {
        let estimate = Estimate::new(value)
            .with_std_error(error)
            .with_interval(Interval::around(value, error));
        rows.push(0).set("term", term).estimate(Some(&estimate)).set("cv", estimate.cv());
    }
    rows.push(0).set("term", "none").note(Some("no rows"));
    let expected = "\
term            estimate  std_error  conf_low  conf_high  df     cv   note
Branca           2753.69      47.80   2705.89    2801.49   -   1.7%
Indígena\\u{1b}    301.00     101.88    199.12     402.88   -  33.8%*
none                   -          -         -          -   -      -   no rows
* imprecise: the CV is over 30%
";
    assert_eq!(Report::new(rows.finish(None)?).to_string(), expected);
    Ok(())
}

#[test]
fn a_group_that_cannot_be_estimated_gets_a_note() -> Result<()> {
    let keys = Column::of_texts("n", [Some("b"), None, Some("b"), Some("a"), None]);
    let data = Data::from_batch(Column::into_batch([keys])?);
    let (report, sizes) = by_group(&data.read(&["n"])?, &["n".to_owned()], |group, part| {
        if group.len() < 2 {
            return Err(Error::data("too few rows"));
        }
        part.row().set("n", group.len());
        Ok(group.len())
    })?;
    assert_eq!(sizes, [("b".to_owned(), 2), ("(missing)".to_owned(), 2)]);
    assert_eq!(report.to_string(), "by_n  n  note\na     -  too few rows\nb     2\n-     2\n");
    Ok(())
}

#[test]
fn a_column_takes_the_narrowest_kind_that_holds_the_cells_of_all_its_parts() -> Result<()> {
    let (mut first, mut later) = (Rows::default(), Rows::default());
    first.push(0).set("number", 2).set("text", 0.5).set("whole", true);
    first.push(0).set("number", 0.25).set("text", "word");
    later.push(0).set("late", 1.5).set("late", None::<f64>);
    later.push(0).set("late", 2.5).set("whole", 7).set("text", 3);
    first.append(later);
    let report = Report::new(first.finish(None)?);
    let texts = |name: &str| -> Result<Vec<String>> {
        let column = report.column(name)?;
        Ok((0..4).map(|row| column.text(row).unwrap_or("-".into()).into_owned()).collect())
    };
    assert_eq!(texts("text")?, ["0.5", "word", "-", "3"]);
    assert_eq!(texts("whole")?, ["1", "-", "-", "7"]);
    assert_eq!(texts("late")?, ["-", "-", "-", "2.5"]);
    assert_eq!(report.numbers("number")?[..2], [2.0, 0.25]);
    Ok(())
}
