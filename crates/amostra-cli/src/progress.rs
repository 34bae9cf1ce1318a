//! A progress bar on standard error, for the tasks that turn out to be long.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use amostra::{Observer, Progress};
use indicatif::{ProgressBar, ProgressStyle};

/// A task that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(400);

/// Progress as a bar if standard error is a terminal, and else nowhere.
pub fn on_terminal() -> Progress {
    if io::stderr().is_terminal() { Progress::to(Bar::default()) } else { Progress::default() }
}

/// Tasks that overlap, such as those of several groups, share one bar.
#[derive(Default)]
struct Bar(Mutex<Option<Tasks>>);

struct Tasks {
    name: String,
    began: Instant,
    running: usize,
    done: u64,
    total: u64,
    shown: Option<ProgressBar>,
}

impl Observer for Bar {
    fn start(&self, task: &str, total: u64) {
        let Ok(mut tasks) = self.0.lock() else { return };
        let tasks = tasks.get_or_insert_with(|| Tasks {
            name: amostra::render::printable(task).into_owned(),
            began: Instant::now(),
            running: 0,
            done: 0,
            total: 0,
            shown: None,
        });
        tasks.running += 1;
        tasks.total = tasks.total.saturating_add(total);
    }

    fn advance(&self, steps: u64) {
        let Ok(mut tasks) = self.0.lock() else { return };
        let Some(tasks) = tasks.as_mut() else { return };
        tasks.done += steps;
        if tasks.shown.is_none() && tasks.began.elapsed() > PATIENCE {
            let style = ProgressStyle::with_template("{msg} {bar:40} {percent}%, {eta} left");
            let bar = ProgressBar::new(tasks.total)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            let bar = bar.with_message(tasks.name.clone()).with_position(tasks.done);
            bar.reset_eta();
            tasks.shown = Some(bar);
        }
        if let Some(bar) = &tasks.shown {
            bar.set_length(tasks.total);
            bar.set_position(tasks.done);
        }
    }

    fn finish(&self) {
        let Ok(mut tasks) = self.0.lock() else { return };
        let ended = tasks.take_if(|tasks| {
            tasks.running -= 1;
            tasks.running == 0
        });
        if let Some(bar) = ended.and_then(|tasks| tasks.shown) {
            bar.finish_and_clear();
        }
    }
}
