use std::path::Path;

use crate::figure::{Axis, BoxSummary, Figure, Layer, Panel, TreeNode};
use proptest::prelude::*;
use resvg::usvg::roxmltree::Document;

use super::{Format, page, render, ticks};

fn texts(figure: &Figure) -> Vec<String> {
    let svg = page::svg(figure).unwrap();
    let document = Document::parse(&svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().trim().to_owned()).collect()
}

fn labels(ticks: Vec<ticks::Tick>) -> String {
    ticks.into_iter().map(|tick| tick.1).collect::<Vec<_>>().join("|")
}

#[test]
fn ticks_are_round_in_any_unit() {
    assert_eq!(labels(ticks::linear([-0.12, 0.33], 6, false)), "−0.1|0.0|0.1|0.2|0.3");
    assert_eq!(labels(ticks::linear([2018.9, 2021.1], 9, true)), "2019|2020|2021");
    assert_eq!(labels(ticks::linear([0.0, 25e3], 3, false)), "0|10\u{202f}000|20\u{202f}000");
    assert_eq!(labels(ticks::linear([0.9e-20, 3.1e-20], 4, false)), "1e−20|2e−20|3e−20");
    assert_eq!(labels(ticks::logarithmic([18.0, 110.0], 8)), "20|50|100");
    assert_eq!(labels(ticks::logarithmic([0.005, 200.0], 6)), "0.01|0.1|1|10|100");
}

#[test]
fn text_from_the_data_stays_text() {
    let figure = Figure::new("</text><script/>", "a\0b\x1b\u{ffff}")
        .layer(Layer::points([1.0], [1.0]).series("São João & <b>"));
    let texts = texts(&figure);
    for expected in ["</text><script/>", "a␀b␛\u{fffd}", "São João & <b>"] {
        assert!(texts.iter().any(|text| text == expected), "{expected} in {texts:?}");
    }
}

#[test]
fn a_million_points_make_a_small_file_that_keeps_the_outlier() {
    let x = || (0..1_000_000).map(|index| f64::from(index) / 1e6);
    let y = || x().map(|x| (x * 7e5).sin());
    let figure = Figure::new("x", "y")
        .layer(Layer::points(x().chain([0.5]), y().chain([3.0])))
        .layers([Layer::line(x(), y()), Layer::bars(x(), x().skip(1), y())])
        .layer(Layer::intervals(x(), y(), y(), y()));
    let svg = page::svg(&figure).unwrap();
    assert!(svg.len() < 1_000_000, "{} bytes", svg.len());

    let document = Document::parse(&svg).unwrap();
    let heights = document.descendants().filter_map(|node| node.attribute("cy")?.parse().ok());
    let mut heights: Vec<i32> = heights.collect();
    heights.sort_unstable();
    assert!(heights[1] - heights[0] > heights[heights.len() - 1] / 3);
}

#[test]
fn what_is_left_out_is_counted() {
    let line = |index: usize| Layer::line([0.0, 1.0], [0.0, 1.0]).series(format!("s{index}"));
    let figure = Figure::new("x", "y").panels((0..130).map(|i| Panel::new("").layer(line(i))));
    let texts = texts(&figure);
    assert!(texts.contains(&"The first 100 of 130 panels.".to_owned()));
    assert!(texts.contains(&"102 others".to_owned()));
}

#[test]
fn one_huge_interval_does_not_flatten_the_others() {
    let x = || (0..30).map(f64::from);
    let limits = |sign: f64| x().map(move |x| x + sign * if x == 7.0 { 1e4 } else { 1.0 });
    let intervals = Layer::intervals(x(), x(), limits(-1.0), limits(1.0));
    let texts = texts(&Figure::new("x", "y").layer(intervals));
    assert!(texts.iter().any(|text| text.contains("cut at the edge")));
    assert!(texts.iter().filter_map(|text| text.parse::<f64>().ok()).all(|tick| tick <= 30.0));
}

#[test]
fn a_deep_tree_shows_its_top() {
    let node = |index: usize| TreeNode {
        parent: index.checked_sub(1).map(|before| before / 2 * 2),
        lines: vec![format!("node {index}")],
        ..TreeNode::default()
    };
    let texts = texts(&Figure::tree(&(0..100_001).map(node).collect::<Vec<_>>()));
    assert!(texts.contains(&"node 18".to_owned()));
    assert!(texts.contains(&"The top 19 of 100001 nodes.".to_owned()));
}

#[test]
fn a_png_has_its_text_without_any_font_installed() {
    let png = |title| {
        render(&Figure::new("", "").title(title), Format::of(Path::new("a.PNG")).unwrap()).unwrap()
    };
    assert!(png("Pará").starts_with(b"\x89PNG"));
    assert_ne!(png("Pará"), png("Para"));
    assert!(Format::of(Path::new("a.gif")).unwrap_err().to_string().contains(".png or .pdf"));
}

#[test]
fn limits_cut_lines_and_count_the_points_beyond() {
    let (x, y) = ([0.0, 0.1, 0.2, 0.9], [1.0, 2.2, 3.0, 5000.0]);
    let axis = Axis { percent: true, ..Axis::new("").within(0.0, 0.3) };
    let mut figure = Figure::new(axis, "").layers([Layer::points(x, y), Layer::line(x, y)]);
    figure.translate(crate::Locale::Brazilian);
    let texts = texts(&figure);
    for expected in ["0%", "30%", "2,5", "Um ponto fica fora dos eixos."] {
        assert!(texts.iter().any(|text| text == expected), "{expected} in {texts:?}");
    }
    assert_eq!(page::svg(&figure).unwrap().matches("<circle").count(), 3);
    let corners = [[0.0, 0.0], [10.0, 10.0]];
    let pieces = super::clip::line(&[[2.0, 5.0], [4.0, 15.0], [6.0, 5.0]], corners);
    let rounded: Vec<f64> = pieces.concat().concat().iter().map(|value| value.round()).collect();
    assert_eq!((pieces.len(), rounded), (2, vec![2.0, 5.0, 3.0, 10.0, 5.0, 10.0, 6.0, 5.0]));
}

#[test]
fn a_sheet_has_the_size_that_was_asked_for() {
    let mut figure = Figure::new("x", "y").title("t").layer(Layer::points([1.0], [1.0]));
    figure.size = Some([384.0, 288.0]);
    let pdf = render(&figure, Format::Pdf).unwrap();
    assert!(String::from_utf8_lossy(&pdf).contains("/MediaBox [0 0 288 216]"));
    figure.size = Some([90.0, 288.0]);
    assert!(matches!(render(&figure, Format::Svg), Err(super::Error::TooSmall)));
}

#[test]
fn long_names_keep_what_tells_them_apart() {
    let name = |kind: &str| {
        let (start, end) =
            ("Empregado no setor privado e ".repeat(4), "trabalho assinada ".repeat(5));
        format!("{start}{kind} carteira de {end}")
    };
    let figure = Figure::new("", Axis::categories("", [name("com"), name("sem")]));
    let words = texts(&figure).join(" ");
    assert!(words.contains("com…") && words.contains("sem…"), "{words}");
    assert!(
        super::font::shorten("a, b, c, d, e, f, g, h and 204 more", 11.0, 110.0)
            .ends_with("… more")
    );
}

#[test]
fn sorting_moves_each_estimate_with_its_name() {
    let layer = Layer::intervals([0.0, 1.0, 2.0], [5.0, 9.0, 7.0], [0.0; 3], [10.0; 3]).flip();
    let mut figure = Figure::new("", Axis::categories("", ["a", "b", "c"])).layer(layer);
    figure.sort_categories();
    assert_eq!(figure.y, Axis::categories("", ["b", "c", "a"]));
    let sorted = Layer::intervals([2.0, 0.0, 1.0], [5.0, 9.0, 7.0], [0.0; 3], [10.0; 3]).flip();
    assert_eq!(figure.panels[0].layers, [sorted]);
}

fn any_number() -> impl Strategy<Value = f64> {
    let odd = [0.0, 1.0, 1.0 + f64::EPSILON, 5e-324, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY];
    prop_oneof![prop::sample::select(odd.to_vec()), -3.0..3.0, any::<f64>()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(300)
    })]

    #[test]
    fn any_numbers_are_drawn_on_the_sheet(
        x in prop::collection::vec(any_number(), 0..4),
        y in prop::collection::vec(any_number(), 0..4),
        name in any::<String>(),
        log in any::<bool>(),
    ) {
        let axis = if log { Axis::log(&name) } else { Axis::new(&name) };
        let figure = Figure::new(axis.clone(), axis).layers([
            Layer::points(&x, &y).series(&name),
            Layer::line(&x, &y).dashed(),
            Layer::band(&x, &y, &x),
            Layer::bars(&x, &y, &x).flip(),
            Layer::intervals(&x, &y, &y, &x),
            Layer::boxes(BoxSummary::of(&y).map(|summary| (1.0, summary))),
        ]);
        let svg = page::svg(&figure).unwrap();
        let document = Document::parse(&svg).unwrap();
        let places = document.descendants().flat_map(|node| {
            ["x", "y", "cx", "cy", "points"].into_iter().filter_map(move |key| node.attribute(key))
        });
        for place in places.flat_map(|list| list.split([' ', ','])).filter(|p| !p.is_empty()) {
            prop_assert!((0..12_000).contains(&place.parse::<i32>().unwrap()), "{place}");
        }
    }
}
