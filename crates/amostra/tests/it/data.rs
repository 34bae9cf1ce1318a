use amostra::{Data, Result};
use tempfile::TempDir;

const HOMES: &str = "home,sex,income\n1,F,300\n1,M,\n2,F,0\n2,M,100\n";

fn open(text: &str) -> (TempDir, Data) {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("s.csv"), text).unwrap();
    let data = Data::open(folder.path().join("s.csv")).unwrap();
    (folder, data)
}

#[test]
fn a_derived_column_sees_every_row_and_those_before_it() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let data = data
        .derive("income = coalesce(Income, 0)")?
        .derive("each = avg(income) over (partition by home)")?
        .filter("sex = 'F'")?;
    assert_eq!(data.names(), ["home", "sex", "income", "each"]);
    assert_eq!(*data.read(&["EACH"])?.numbers("EACH")?, [150.0, 50.0]);
    assert_eq!(data.read_all(&["each"])?.selected(), Some(&[true, false, true, false][..]));
    assert_eq!(data.derivations_of(&["income"])?, ["\"income\" = coalesce(Income, 0)"]);
    Ok(())
}

#[test]
fn window_keys_part_every_household() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let data = data.part_windows_by("sex")?.derive("size = count(*) over (partition by home)")?;
    assert_eq!(*data.read(&["size"])?.numbers("size")?, [1.0; 4]);
    Ok(())
}

#[test]
fn an_undefined_value_is_an_error_only_in_the_rows_analysed() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let data = data.derive("wage = log(income)")?;
    let message = data.read(&["wage"]).unwrap_err().to_string();
    assert!(
        message.contains("`wage = log(income)`") && message.contains("s.csv, line 4"),
        "{message}"
    );

    let data = data.filter("income > 0")?;
    assert!(data.read_all(&["wage"])?.numbers("wage")?[2].is_nan());
    Ok(())
}

#[test]
fn a_fault_is_traced_through_filters_to_its_line() -> Result<()> {
    let (_folder, data) = open("w,y\n1,1\n1,\n5,2\n-2.5,3\n");
    let data = data.filter("w < 5")?;
    let frame = data.read(&["w", "y"])?.complete(&["y"])?;
    assert_eq!((frame.len(), frame.dropped()), (2, 1));
    let message = frame.weights("w").unwrap_err().to_string();
    assert!(message.contains("s.csv, line 5: column `w` holds -2.5"), "{message}");
    Ok(())
}

#[test]
fn a_filter_that_nothing_meets_hints_at_the_spelling() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let message = data.filter("sex = 'f'")?.read(&["income"]).unwrap_err().to_string();
    assert!(message.ends_with("no row of `sex` equals 'f'; it has 'F'"), "{message}");
    Ok(())
}

#[test]
fn a_misspelt_derived_column_is_suggested() -> Result<()> {
    let (_folder, data) = open(HOMES);
    let error = data.derive("doubled = 2 * income")?.read(&["dobled"]).unwrap_err();
    assert!(error.is_usage() && error.to_string().contains("doubled"), "{error}");
    Ok(())
}
