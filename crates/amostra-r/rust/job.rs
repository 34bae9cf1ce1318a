//! Jobs, and the loop in which R waits for them.
//!
//! R starts a job, and resumes it after each event: a call of one of R's functions, or a pause in
//! which R looks out for Ctrl-C. Such a function may start another job, so jobs form a stack.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use amostra::command::watch::{self, Watch};
use amostra::{Error, ErrorKind, Result};

use crate::memory;
use crate::value::{Value, expected};

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

enum Event {
    /// The last, as R gets it.
    Ended(Value),
    Call {
        hook: usize,
        arguments: Vec<Value>,
        reply: Sender<Value>,
    },
}

struct Job {
    /// What R calls it.
    id: usize,
    watch: Arc<Watch>,
    events: Receiver<Event>,
    /// Where the value of the function that R is running goes.
    reply: Option<Sender<Value>>,
}

thread_local! {
    static JOBS: RefCell<Vec<Job>> = const { RefCell::new(Vec::new()) };
}

/// For each job, the way to R. Only the last one runs; the others wait for R.
static WAYS_TO_R: Mutex<Vec<Sender<Event>>> = Mutex::new(Vec::new());

fn ways_to_r() -> MutexGuard<'static, Vec<Sender<Event>>> {
    WAYS_TO_R.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From within a job, runs the function that R knows as `hook`. `None` if the job was stopped.
pub fn call_r(hook: usize, arguments: Vec<Value>) -> Option<Value> {
    let (reply, replies) = mpsc::channel();
    ways_to_r().last()?.send(Event::Call { hook, arguments, reply }).ok()?;
    watch::receive(&replies, Duration::MAX).ok()
}

/// Starts, resumes or stops a job, and gives its next event.
pub fn answer(request: &Value) -> Value {
    let answer = |jobs: &mut Vec<Job>| {
        let id = request.get("job").count()?;
        match &*request.get("step").text()? {
            "start" => jobs.push(start(id, request)?),
            "resume" => {
                if let Some(reply) = jobs.last_mut().and_then(|job| job.reply.take()) {
                    drop(reply.send(request.get("reply").clone()));
                }
            }
            _ => {
                let first = jobs.iter().position(|job| job.id == id).unwrap_or(jobs.len());
                jobs.drain(first..).rev().for_each(stop);
                return Ok(Value::Null);
            }
        }
        next_event(jobs)
    };
    JOBS.with_borrow_mut(answer).unwrap_or_else(|error| failure(&error))
}

fn start(id: usize, request: &Value) -> Result<Job> {
    let (operation, given) = (request.get("operation").text()?, request.get("given").clone());
    // R runs one call at a time anyway, and one thread keeps them in order for `set.seed`.
    let single = request.get("is_serial").is_true().then(|| watch::pool_of(1)).transpose()?;
    let pool = single.as_ref().unwrap_or(watch::pool()?);
    let (sender, events) = mpsc::channel();
    ways_to_r().push(sender.clone());
    let watch = Arc::<Watch>::default();
    let progress = watch.progress();
    pool.spawn(move || {
        let work = move || crate::operate(&operation, &given, &progress);
        let last = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(value)) => Value::list([
                ("event", "done".into()),
                ("value", value),
                ("collect", memory::is_time_to_collect().into()),
            ]),
            Ok(Err(error)) => failure(&error),
            Err(panic) => fault(&*panic),
        };
        drop(sender.send(Event::Ended(last)));
    });
    Ok(Job { id, watch, events, reply: None })
}

fn next_event(jobs: &mut Vec<Job>) -> Result<Value> {
    let job = jobs.last_mut().ok_or_else(|| expected("a job"))?;
    Ok(match watch::receive(&job.events, BETWEEN_LOOKS) {
        Ok(Event::Ended(last)) => {
            jobs.pop();
            ways_to_r().pop();
            last
        }
        Ok(Event::Call { hook, arguments, reply }) => {
            job.reply = Some(reply);
            Value::list([
                ("event", "call".into()),
                ("hook", hook.to_string().as_str().into()),
                ("arguments", Value::unnamed(arguments)),
            ])
        }
        Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
            let task = job.watch.task().map_or(Value::Null, |(task, done, total)| {
                let share = done as f64 / total.max(1) as f64;
                Value::list([("name", task.as_str().into()), ("share", share.into())])
            });
            Value::list([("event", "pause".into()), ("task", task)])
        }
    })
}

/// Waits until it has ended, and leaves its calls unanswered.
fn stop(Job { watch, events, reply, .. }: Job) {
    watch.stop();
    drop(reply);
    while let Ok(Event::Call { .. }) = events.recv() {}
    ways_to_r().pop();
}

/// A setting that a message names, as an argument.
pub fn spell(name: &str, value: Option<&str>) -> String {
    match value {
        None => format!("`{name} =`"),
        Some(value) if value.parse::<f64>().is_ok() => format!("`{name} = {value}`"),
        Some(value) => format!("`{name} = {value:?}`"),
    }
}

fn failure(error: &Error) -> Value {
    let kind = if error.kind() == ErrorKind::Usage { "usage" } else { "data" };
    error_event(kind, &error.message().spelled(spell))
}

/// The event that a panic becomes.
pub fn fault(panic: &(dyn Any + Send)) -> Value {
    let cause = panic.downcast_ref::<String>().map(String::as_str);
    let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
    error_event("internal", &format!("amostra has a fault; please report it: {cause}"))
}

fn error_event(kind: &str, message: &str) -> Value {
    Value::list([("event", "error".into()), ("kind", kind.into()), ("message", message.into())])
}
