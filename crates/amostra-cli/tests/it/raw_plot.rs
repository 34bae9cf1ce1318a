//! `amostra plot`.

use crate::common::{Folder, assert_close};

#[test]
fn a_scatter_plot_has_a_dot_for_each_complete_row() {
    let folder = Folder::new().with("s.csv", "x,y,g\n1,2,<a & b\n2,5,Pará\n3,,Pará\n4,1,\n");
    let report = folder.json("plot s.csv -x x -y y --colour g --plot p.svg");
    assert_eq!(report["summary"]["dropped"], 1);
    let svg = folder.read("p.svg");
    assert_eq!(svg.matches("<circle").count(), 3 + 3, "three rows and three keys");
    assert!(["&lt;a &amp; b", "Pará", "(missing)"].iter().all(|name| svg.contains(name)));
}

/// From R 4: `quantile(mtcars$mpg[mtcars$cyl == 8])`, whose fences are 11.625 and 19.025.
#[test]
fn boxes_have_the_quartiles_of_r() {
    let command = "plot fixtures/mtcars.csv -x cyl -y mpg --kind box --colour cyl --plot p.png";
    let eight = &Folder::new().json(command)["rows"][2];
    for (field, expected) in [
        ("whisker_low", 13.3),
        ("q1", 14.4),
        ("median", 15.2),
        ("q3", 16.25),
        ("whisker_high", 18.7),
        ("outliers", 3.0),
    ] {
        assert_close(&eight[field], expected, 1e-12);
    }
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    let folder = Folder::new();
    let cars = "plot fixtures/mtcars.csv -x hp";
    folder.fails(&format!("{cars} -y mpg"), 2, &["--plot"]);
    folder.fails(&format!("{cars} -y mpg --plot p.gif"), 2, &[".png or .pdf"]);
    folder.fails(&format!("{cars} -y am --log y --plot p.svg"), 1, &["`am`", "logarithmic"]);
    let colours = "plot fixtures/apipop.csv -x meals -y api00 --colour dnum --plot p.svg";
    folder.fails(colours, 1, &["`dnum`", "757 colours"]);
    assert!(!folder.path("p.svg").exists());
}

/// From R 4: `tapply(mtcars$mpg, mtcars$am, mean)`, `table(mtcars$am)` and `sapply(mtcars, median)`.
#[test]
fn dots_bars_and_several_boxes_report_what_they_draw() {
    let folder = Folder::new();
    let plot =
        |options: &str| folder.json(&format!("plot fixtures/mtcars.csv {options} --plot p.svg"));
    assert_close(&plot("-x am -y mpg --kind points")["rows"][1]["mean"], 24.39231, 1e-6);
    assert_eq!(folder.read("p.svg").matches("<circle").count(), 32 + 2);
    assert_close(&plot("-x am -y mpg --kind bar")["rows"][0]["mean"], 17.14737, 1e-6);
    assert_eq!(plot("-y am --kind bar")["rows"][1]["n"], 13);
    let boxes = plot("-y mpg,qsec");
    assert_eq!(boxes["rows"][1]["term"], "qsec");
    assert_close(&boxes["rows"][1]["median"], 17.71, 1e-12);
}

#[test]
fn far_values_are_counted_and_limits_bring_them_back() {
    let rows: String = (1..200).map(|row| format!("{row},{}\n", row % 10)).collect();
    let folder = Folder::new().with("s.csv", format!("x,y\n{rows}200,100000\n"));
    folder.text("plot s.csv -x x -y y --plot p.svg");
    assert!(folder.read("p.svg").contains("One point lies beyond the axes."));
    folder.text("plot s.csv -x x -y y --y-limits -inf,inf --plot p.svg");
    assert!(!folder.read("p.svg").contains("beyond"));
    folder.text("histogram s.csv -x y --density --plot p.svg");
    assert!(
        ["One far row has no bar.", "density"].iter().all(|t| folder.read("p.svg").contains(t))
    );
}
