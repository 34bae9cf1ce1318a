//! The native half of the R package: values in, values out.
//!
//! Nothing here calls R, whose errors would jump over Rust's frames. `src/init.c` turns R's values
//! into those of `boundary`. Every operation is a job on other threads, and R waits for it in a loop
//! of its own, where it also runs whatever R code the job needs.

mod arguments;
mod boundary;
mod job;
mod memory;
mod report;
mod rows;
mod subject;
mod table;
mod value;

use amostra::{Error, Progress, Result};

use value::Value;

/// What `ask` in `R/native.R` can ask for.
fn operate(name: &str, given: &Value, progress: &Progress) -> Result<Value> {
    match name {
        "describe" => arguments::describe(given),
        "statistic" => arguments::statistic(given),
        "frame" => subject::of_frame(given),
        "open" => subject::open(given, progress),
        "extend" => subject::extend(given),
        "design" => subject::design(given, progress),
        "table" => subject::table(given),
        "columns" => subject::columns(given, progress),
        "selected" => subject::selected(given, progress),
        "run" => report::run(given, progress),
        "about" => report::about(given),
        "text" => report::text(given),
        "covariance" => report::covariance(given),
        "save" => report::save(given),
        "draw" => report::draw(given, progress),
        "model_bytes" => report::model_bytes(given),
        "model" => report::model(given),
        _ => Err(Error::usage(format!("there is no operation `{name}`"))),
    }
}
