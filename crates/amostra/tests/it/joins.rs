use amostra::command::{Call, Input};
use amostra::settings::Given;
use amostra::{Column, Data, Result};
use tempfile::TempDir;

const PEOPLE: &str =
    "uf,home,y,school\n01,1,10,mid\n35,1,20,low\n35,2,30,high\n99,1,40,low\n,1,50,low\n";
const STATES: &str = "code;region;y\n35;SE;1\n1;N;2\n53;CO;3\n;none;4\n;none;5\n";

/// The people under these arguments, in which the name of one of the `files` stands for it.
fn table(files: &[(&str, &str)], arguments: &[(&str, &str)]) -> Result<Data> {
    let folder = TempDir::new().unwrap();
    for (name, text) in files.iter().chain(&[("people.csv", PEOPLE), ("states.csv", STATES)]) {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut call = Call::new(Input::Files(vec![folder.path().join("people.csv")]));
    for &(name, value) in arguments {
        let path = folder.path().join(value).display().to_string();
        call.arguments.push(name, Given::Text(if name == "join" { path } else { value.into() }));
    }
    call.into_table()
}

fn shown(data: &Data, name: &str) -> Result<String> {
    let frame = data.read(&[name])?;
    let column = frame.column(name)?;
    Ok((0..frame.len())
        .map(|row| column.text(row).unwrap_or("_".into()))
        .collect::<Vec<_>>()
        .join(" "))
}

#[test]
fn a_join_keeps_every_row_and_says_what_found_no_match() -> Result<()> {
    let data = table(&[], &[("join", "states.csv"), ("on", "uf=code")])?;
    assert_eq!(data.names(), ["uf", "home", "y", "school", "region", "states.y"]);
    assert_eq!(shown(&data, "region")?, "N SE SE _ _");
    assert_eq!(shown(&data.derive("z = y + states.y")?, "z")?, "12 21 31 _ _");
    let notes = data.notes();
    let parts = ["gives `states.y`", "2 of 5 rows", "missing in 2 of the rows"];
    assert!(
        notes.len() == 3 && notes.iter().zip(parts).all(|(note, part)| note.contains(part)),
        "{notes:?}"
    );
    assert!(notes[1].ends_with("it lacks `uf = 99`, and the key is missing in 1"), "{notes:?}");
    Ok(())
}

#[test]
fn a_key_may_be_derived_or_joined_and_a_later_column_does_not_hide_it() -> Result<()> {
    let data = table(
        &[("regions.csv", "region,size\nSE,4\nN,7\n")],
        &[
            ("derive", "code = uf + 0"),
            ("derive", "twice = 2 * size"),
            ("join", "states.csv"),
            ("on", "code"),
            ("join", "regions.csv"),
            ("on", "region"),
            ("where", "y < 35"),
        ],
    )?;
    assert_eq!(shown(&data.derive("code = 0")?, "twice")?, "14 8 8");
    Ok(())
}

#[test]
fn a_table_in_memory_joins_with_its_own_filter_and_derived_columns() -> Result<()> {
    let homes = Data::from_batch(Column::into_batch([
        Column::of_numbers("uf", vec![35.0, 35.0, 35.0, 1.0]),
        Column::of_wholes("home", [2, 2, 1, 1]),
        Column::of_wholes("rooms", [9, 2, 3, 4]),
    ])?);
    let mut call = Call::new(Input::Table(table(&[], &[])?));
    call.arguments
        .push("join", Given::Table(homes.filter("rooms < 9")?.derive("big = rooms > 2")?));
    call.arguments
        .push("on", Given::List(["uf", "home"].map(|key| Given::Text(key.into())).into()));
    assert_eq!(shown(&call.into_table()?, "big")?, "true true false _ _");
    Ok(())
}

#[test]
fn a_faulty_join_is_refused_even_if_none_of_its_columns_is_used() {
    let files = [
        ("twice.csv", "uf,v\n35,1\n1,2\n35,3\n"),
        ("apart.csv", "uf,v\nSP,1\n"),
        ("bare.csv", "uf,v\n"),
    ];
    let cases: [(&[_], &[_]); 7] = [
        (&[("join", "bare.csv"), ("on", "uf")], &["it has no rows"]),
        (&[("join", "twice.csv"), ("on", "uf")], &["`uf = 35` twice", "line 2", "line 4"]),
        (&[("join", "apart.csv"), ("on", "uf")], &["no row has a match", "`uf = 01`", "`uf = SP`"]),
        (&[("join", "states.csv"), ("on", "uf")], &["states.csv has no column `uf`"]),
        (&[("join", "states.csv")], &["needs", "key"]),
        (&[("on", "uf")], &["needs", "join"]),
        (&[("join", "states.csv"), ("on", "uf=")], &["A=OTHER"]),
    ];
    for (arguments, words) in cases {
        let message =
            table(&files, arguments).and_then(|data| shown(&data, "y")).unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn levels_hold_in_expressions_and_for_derived_columns() -> Result<()> {
    let data = table(
        &[],
        &[
            ("derive", "educated = school >= 'mid'"),
            ("derive", "size = case when y > 25 then 'it''s big' else 'small' end"),
            ("levels", "size=small,it's big"),
            ("levels", "School=low, mid, high"),
        ],
    )?;
    assert_eq!(shown(&data, "educated")?, "true false true false false");
    assert_eq!(data.read(&["size"])?.factor("size")?.level_names(), ["small", "it's big"]);
    // A saved model takes the order along with its other derivations.
    assert_eq!(data.derivations_of(&["educated"])?.len(), 2);
    let error = shown(&table(&[], &[("levels", "school=low,high")])?, "school").unwrap_err();
    assert!(error.to_string().contains("leaves out mid"), "{error}");
    Ok(())
}

#[test]
fn a_window_that_is_ordered_by_the_period_runs_through_the_periods() -> Result<()> {
    let data = table(&[], &[])?.part_windows_by("home")?;
    let data = data.derive("before = lag(y) over (partition by uf order by home)")?;
    assert_eq!(shown(&data, "before")?, "_ _ 20 _ _");
    assert!(data.notes().is_empty());
    Ok(())
}

#[test]
fn plausible_values_may_come_from_a_joined_table() -> Result<()> {
    let scores = [("scores.csv", "y,pv1,pv2\n10,1,2\n20,3,5\n")];
    let join = [("join", "scores.csv"), ("on", "y"), ("derive", "twice = 2 * score")];
    let data = table(&scores, &[&join[..], &[("plausible", "score=pv[12]")]].concat())?;
    assert_eq!(shown(&data, "twice")?, "2 6 _ _ _");
    let error = table(&scores, &[&join[..], &[("plausible", "score=z.")]].concat()).unwrap_err();
    assert!(error.to_string().contains("matches no column"), "{error}");
    Ok(())
}

#[test]
fn a_faulty_joined_value_is_traced_to_its_own_file() -> Result<()> {
    let rents = [("rents.csv", "y,rent\n30,5\n20,7\n10,n/a\n")];
    let data = table(&rents, &[("join", "rents.csv"), ("on", "y")])?;
    let error = data.read(&["RENT"])?.numbers("RENT").unwrap_err().to_string();
    assert!(error.contains("rents.csv, line 4"), "{error}");
    Ok(())
}

#[test]
fn the_keys_of_a_window_serve_later_questions_too() -> Result<()> {
    let columns = [Column::of_wholes("home", [1, 2, 1]), Column::of_wholes("y", [5, 7, 9])];
    let data = Data::from_batch(Column::into_batch(columns)?)
        .derive("all = sum(y) over (partition by home)")?;
    assert_eq!(shown(&data, "all")?, "14 7 14");
    let later = data.derive("part = all - min(y) over (partition by home)")?.filter("home = 1")?;
    assert_eq!(shown(&later, "part")?, "9 9");
    assert_eq!(shown(&data, "home")?, "1 2 1");
    Ok(())
}
