use arrow_array::RecordBatch;
use stat_formula::Column;

use crate::{Document, Error, Format, Layout, Locale, Table};

const MARKUP: &str = "=1+1 <b>a|b</b> *c* \\x{y} 5% & $z_1$ &lt;";

fn texts(name: &str, texts: &[&str]) -> Column {
    Column::of_texts(name, texts.iter().map(Some))
}

fn estimates(keys: Vec<Column>, estimates: &[f64], errors: &[f64]) -> RecordBatch {
    let cvs: Vec<f64> = estimates.iter().zip(errors).map(|(value, error)| error / value).collect();
    let results = [("estimate", estimates), ("std_error", errors), ("cv", &cvs)];
    let results = results.map(|(name, values)| Column::of_numbers(name, values.to_vec()));
    Column::into_batch(keys.into_iter().chain(results)).unwrap()
}

fn document(table: Table, layout: Layout) -> Document {
    Document { table: Some(table), layout, ..Document::default() }
}

fn by_region_and_year() -> Table {
    let keys = vec![
        texts("region", &["Sul", "Norte", "Norte"]),
        Column::of_wholes("year", [2024, 2023, 2024]),
    ];
    Table::new(estimates(keys, &[1234.56, 20.0, 987.0], &[3.21, 7.5, 4.0]))
}

fn rendered(document: &Document, format: Format) -> String {
    String::from_utf8(document.render(format).unwrap()).unwrap()
}

#[test]
fn a_wide_table_has_a_hole_where_no_row_is_and_marks_what_is_imprecise() {
    let wide = by_region_and_year().wide(&["year".to_owned()]).unwrap();
    let expected = "\
region         2023           2024
Sul              -   1.234,6 (3,2)
Norte   20,0 (7,5)*    987,0 (4,0)
Erros padrão entre parênteses.
* imprecisa: o CV é maior que 30%
Colunas: year
";
    let layout = Layout { locale: Locale::Brazilian, ..Layout::default() };
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(words(&document(wide, layout).to_string()), words(expected));
}

#[test]
fn a_wide_table_refuses_what_would_lose_a_row() {
    let error = by_region_and_year().wide(&["estimate".to_owned()]).unwrap_err();
    assert!(error.to_string().contains("`region`, `year`"), "{error}");
    let twice = estimates(vec![texts("a", &["x", "x"])], &[1.0, 2.0], &[0.1, 0.1]);
    assert!(matches!(Table::new(twice).wide(&["a".to_owned()]), Err(Error::SharedCell(_))));
}

#[test]
fn each_variable_keeps_its_decimals_and_only_shares_become_percentages() {
    let terms = texts("term", &["income", "jobless", "income", "jobless", "income"]);
    let rows = estimates(
        vec![terms],
        &[2500.4, 0.124, 1800.0, 0.05, 700.0],
        &[45.0, 0.003, 120.0, 0.012, f64::NAN],
    );
    let layout = Layout { percent: true, ..Layout::default() };
    let text = rendered(&document(Table::new(rows), layout), Format::Markdown);
    let cells: Vec<&str> =
        text.lines().skip(2).map(|line| line.split('|').nth(2).unwrap().trim()).collect();
    assert_eq!(cells, ["2,500", "12.40%", "1,800", "5.00%", "700"]);
}

#[test]
fn a_wide_table_does_not_pass_a_share_of_none_or_all_for_certain() {
    let numbers = [
        ("estimate", [0.0, 1.0, 1.0]),
        ("std_error", [0.0; 3]),
        ("conf_low", [0.0, 0.4, 0.99]),
        ("conf_high", [0.5, 1.0, 1.0]),
    ];
    let numbers = numbers.map(|(name, values)| Column::of_numbers(name, values.to_vec()));
    let rows = Column::into_batch([texts("g", &["a", "b", "c"])].into_iter().chain(numbers));
    let wide = Table::new(rows.unwrap()).wide(&["g".to_owned()]).unwrap();
    let text = document(wide, Layout::default()).to_string();
    assert_eq!(
        text.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>(),
        ["0*", "1*", "1"]
    );
}

#[test]
fn text_from_the_data_stays_text() {
    let rows = estimates(vec![texts(MARKUP, &[MARKUP])], &[1.0], &[0.1]);
    let mut document = document(Table::new(rows), Layout::default());
    document.heading.push(MARKUP.to_owned());
    document.notes.push(MARKUP.to_owned());
    for (format, escaped, times) in [
        (Format::Markdown, r"=1+1 \<b\>a\|b\</b\> \*c\* \\x{y} 5% & \$z\_1\$ \&lt;", 4),
        (Format::Html, r"=1+1 &lt;b&gt;a|b&lt;/b&gt; *c* \x{y} 5% &amp; $z_1$ &amp;lt;", 5),
        (Format::Latex, r"{*}c{*} \textbackslash{}x\{y\} 5\% \& \$z\_1\$ \&lt;", 3),
    ] {
        let text = rendered(&document, format);
        assert_eq!(text.matches(escaped).count(), times, "{text}");
    }
}
