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
    folder.fails(&format!("{cars} -y mpg --plot p.pdf"), 2, &[".svg or .png"]);
    folder.fails(&format!("{cars} -y am --log y --plot p.svg"), 1, &["`am`", "logarithmic"]);
    let colours = "plot fixtures/apipop.csv -x meals -y api00 --colour dnum --plot p.svg";
    folder.fails(colours, 1, &["`dnum`", "757 colours"]);
    assert!(!folder.path("p.svg").exists());
}
