//! What help shows besides the settings.

pub const FORMULAS: &str = "\
FORMULA is in R's notation, and in quotes:
  y ~ a + b           terms; a text column is a factor
  y ~ . - a           every other column but a
  y ~ a:b, y ~ a*b    an interaction, without or with a + b; trees find their own
  y ~ a - 1           no intercept
  factor(a, ref=3)    numbers as categories, and the reference level
  log(a), I(a^2)      any expression that --derive takes
  ns(a,3), poly(a,2)  a natural spline, or orthogonal polynomials
  y ~ x | a + b       in lm, an absorbed effect for each level of a and of b
  cbind(k, n-k) ~ x   in glm, successes and failures
  offset(log(t))      a term whose coefficient is 1
  `odd name`          a column with spaces or signs in its name";

/// The lines of `examples.txt` that use a command; of a group of commands, only the first.
pub fn examples(name: &str) -> String {
    /// Help wraps its lines at 100 columns, which would cut a command in two.
    const WIDTH: usize = 86;
    let start = if name == "amostra" { "survey mean ".to_owned() } else { format!("{name} ") };
    let most = if amostra::command::Command::named(name).is_some() { usize::MAX } else { 1 };
    let mut text = "Examples:".to_owned();
    for line in include_str!("examples.txt").lines().filter(|l| l.starts_with(&start)).take(most) {
        let cut = line.get(..WIDTH).and_then(|head| head.rfind(" -"));
        text += &match cut.map(|at| line.split_at(at)) {
            Some((head, tail)) => format!("\n  amostra {head} \\\n     {tail}"),
            None => format!("\n  amostra {line}"),
        };
    }
    if name == "amostra" {
        text += "\n\n@FILE anywhere among the arguments reads more of them from FILE.";
    }
    text
}
