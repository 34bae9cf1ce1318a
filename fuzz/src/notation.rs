//! The targets whose input is typed: expressions, formulas, values and command lines.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use amostra::command::{COMMANDS, Call, Input, Takes};
use amostra::settings::{Given, Kind};
use amostra::{Column, Data, Observer, Progress};
use stat_formula::{Derivation, Expr, Formula, Scope, Statistic, match_rows};
use stat_io::{ReadOptions, RecordBatch};
use stat_types::metadata::{CATEGORIES, LABELS, SINGLE};

use crate::{files, seeds};

/// A column of each kind, with the values at which arithmetic and order go wrong.
static TABLE: LazyLock<RecordBatch> = LazyLock::new(|| {
    let texts = |name, cells: &str| {
        Column::of_texts(name, cells.split('|').map(|cell| (cell != "-").then_some(cell)))
    };
    let columns = [
        Column::of_numbers("y", vec![1.0, 2.5, 4.0, 3.0, 7.0, 6.0]),
        Column::of_numbers("x", vec![-0.0, f64::NAN, 1e300, -2.5, 0.1, 3.0]),
        Column::of_numbers("f", vec![0.5, 0.25, 2.0, 2.0, 16_777_216.0, 1.0])
            .with_metadata(SINGLE, ""),
        Column::of_wholes("n", [Some(1), Some(1), None, Some(0), Some(-3), Some(2)]),
        Column::of_wholes("id", [i64::MAX, i64::MIN, 1 << 53, 7, 7, 0]),
        Column::of_wholes("l", [1, 2, 1, 2, 9, 1])
            .with_metadata(LABELS, r#"{"1": "Yes", "2": "No"}"#),
        Column::of_booleans(
            "b",
            [Some(true), None, Some(false), Some(true), Some(true), Some(false)],
        ),
        texts("g", "a|b|a|São|-|"),
        texts("c", "01|1|02|10|-|99999999999999999999"),
        texts("d", "13/02/2024|2024-02-29|01/03/2024 8:05 PM|-|infinity|2024-02-29T00:00Z"),
        texts("o", "low|high|mid|low|-|high")
            .with_metadata(CATEGORIES, r#"["low", "mid", "high"]"#),
    ];
    Column::into_batch(columns).expect("the columns are equally long")
});

fn evaluate(expr: &Expr, table: &RecordBatch) -> bool {
    let _ = (expr.select(table), expr.with_tight_joins());
    let column = expr.evaluate(table);
    column.inspect(|column| assert_eq!(column.factor().groups().len(), table.rows())).is_ok()
}

/// A row expression or a derivation, on some rows, one and none.
pub fn expression(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(derivation) = text.parse::<Derivation>() {
        assert_eq!(
            derivation.to_string().parse::<Derivation>().ok().map(|own| own.name),
            Some(derivation.name)
        );
    }
    Expr::parse(&text).is_ok_and(|expr| {
        evaluate(&expr, &TABLE.slice(0, 0));
        evaluate(&expr, &TABLE.slice(1, 1));
        evaluate(&expr, &TABLE)
    })
}

/// Arithmetic over aggregates.
pub fn statistic(bytes: &[u8]) -> bool {
    let Ok(statistic) = String::from_utf8_lossy(bytes).parse::<Statistic>() else { return false };
    let aggregates = statistic.function().inputs();
    for expr in aggregates.iter().flat_map(|own| own.arguments.iter().chain(&own.filter)) {
        evaluate(expr, &TABLE);
    }
    let _ = (statistic.columns(), statistic.function().gradient(&vec![1.5; aggregates.len()]));
    true
}

/// A model formula, as far as its matrix.
pub fn formula(bytes: &[u8]) -> bool {
    let names: Vec<&String> =
        TABLE.schema_ref().fields().iter().map(|field| field.name()).collect();
    let matrix = || {
        let terms = Formula::parse(&String::from_utf8_lossy(bytes))?.terms(&names)?;
        let (fitted, values) = terms.fit(&*TABLE)?;
        let _ = fitted.values(&TABLE.slice(3, 2));
        fitted.matrix(&values).map(|matrix| matrix.names())
    };
    matrix().is_ok()
}

/// Cells between bars, as numbers, codes or dates: read, ordered, compared and joined.
pub fn values(bytes: &[u8]) -> bool {
    static USES: LazyLock<[Expr; 5]> = LazyLock::new(|| {
        [
            "v < lag(v) over (order by v)",
            "v >= '2024-02-29'",
            "v in ('2024-02-29', '1')",
            "max(v) over ()",
            "v % 7",
        ]
        .map(|text| Expr::parse(text).expect("a sound expression"))
    });
    let text = String::from_utf8_lossy(bytes);
    let _ = text.parse::<pnadc::Quarter>();
    let file = format!("v\tw\n{}\t1\n", text.replace('|', "\t1\n"));
    let read = files::open(file.as_bytes(), &ReadOptions::default(), None)
        .and_then(|file| file.read(&["v"]).ok());
    let as_text = [Column::of_texts("v", text.split('|').map(Some))];
    let written = Column::into_batch(as_text.clone()).expect("one column");
    let mut is_ordered = false;
    for table in read.iter().chain([&written]) {
        let _ = match_rows(&as_text, &Column::all_of(table).expect("a column of the four types"));
        is_ordered = USES.iter().filter(|expr| evaluate(expr, table)).count() > 3;
    }
    is_ordered
}

struct Deadline(Instant);

impl Observer for Deadline {
    fn is_cancelled(&self) -> bool {
        Instant::now() >= self.0
    }
}

/// The words of a command as an `@FILE` holds them, run on a fixture. Settings that name files are
/// left out, and a long job must stop when it is asked to.
pub fn command(bytes: &[u8]) -> bool {
    static FIXTURES: LazyLock<Vec<(String, Data)>> = LazyLock::new(|| {
        let names = "apiclus1 apistrat chicks faithful hasselblad law mcycle mtcars".split(' ');
        let open =
            |path: String| (path.clone(), Data::open(seeds::path(&path)).expect("a fixture"));
        names.map(|name| open(format!("fixtures/{name}.csv"))).collect()
    });
    let text = stat_io::decode_text(bytes);
    let commands = COMMANDS.iter().filter(|command| text.starts_with(command.name));
    let Some(command) = commands.max_by_key(|command| command.name.len()) else { return false };
    let Some(words) = shlex::split(&text[command.name.len()..]) else { return false };

    let fixture = FIXTURES.iter().find(|(path, _)| words.contains(path)).unwrap_or(&FIXTURES[1]);
    let input = if command.takes == Takes::Nothing {
        Input::Nothing
    } else {
        Input::Table(fixture.1.clone())
    };
    let mut call = Call::new(input);
    call.options.progress = Progress::to(Deadline(Instant::now() + Duration::from_millis(50)));
    let mut settings = [command.settings(), command.input_settings()].concat();
    settings.retain(|own| {
        !matches!(own.kind, Kind::Input | Kind::Model | Kind::Output | Kind::TableOutput)
    });
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let name = word.trim_start_matches('-').replace('-', "_");
        let (own, value) = match settings.iter().find(|own| own.setting.name == name) {
            Some(own) if own.kind == Kind::Flag => (Some(own), Some("true".to_owned())),
            Some(own) => (Some(own), words.next()),
            None => (
                settings.iter().find(|own| own.kind == Kind::Formula),
                Some(word).filter(|word| word.contains('~')),
            ),
        };
        // A margin's totals may be a file.
        let value = value.filter(|value| name != "margin" || !value.contains('/'));
        if let (Some(own), Some(value)) = (own, value) {
            call.arguments.push(own.setting.name, Given::Text(value));
        }
    }
    command.run(call).map(|report| report.to_string()).is_ok()
}
