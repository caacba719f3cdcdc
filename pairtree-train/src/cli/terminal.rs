//! Progress and notices, on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::core::output::Output;
use crate::core::{Progress, Silent};
use crate::{Error, Result};

/// Work that ends sooner than this shows no bar.
const BLINK: Duration = Duration::from_millis(400);
const FRAME: Duration = Duration::from_millis(100);

/// Shows a progress bar when standard error is a terminal.
#[derive(Clone)]
pub(super) struct Terminal(Option<Arc<Screen>>);

struct Screen {
    bar: ProgressBar,
    /// When the work in hand began; `None` while there is none.
    busy_since: Mutex<Option<Instant>>,
    painter: Once,
}

impl Terminal {
    pub(super) fn new() -> Self {
        Self(io::stderr().is_terminal().then(|| {
            let bar = ProgressBar::hidden();
            Arc::new(Screen { bar, busy_since: Mutex::new(None), painter: Once::new() })
        }))
    }

    /// Clears the bar and tells the user something that is not a result.
    pub(super) fn notice(&self, text: &str) {
        self.say("note", text);
    }

    /// Clears the bar and tells the user why the command failed.
    pub(super) fn error(&self, error: &Error) {
        self.say("error", &error.to_string());
    }

    /// Clears the bar and writes a result to standard output.
    pub(super) fn print(&self, text: &str) -> Result<()> {
        self.clear();
        Output::create(None, &[])?.finish_with(text.as_bytes())
    }

    /// The progress to show while rows stream to `output`: none, if they go to the screen.
    pub(super) fn beside(&self, output: &Output) -> &dyn Progress {
        if output.is_terminal() { &Silent } else { self }
    }

    /// Takes the bar off the screen until the next stage begins.
    pub(super) fn clear(&self) {
        if let Some(screen) = &self.0 {
            let mut busy_since = screen.busy_since();
            *busy_since = None;
            screen.bar.finish_and_clear();
            screen.bar.set_draw_target(ProgressDrawTarget::hidden());
        }
    }

    fn say(&self, label: &str, text: &str) {
        self.clear();
        // With standard error closed there is nowhere left to complain.
        let _ = io::stderr().write_all(format!("{label}: {text}\n").as_bytes());
    }
}

impl Progress for Terminal {
    fn begin(&self, stage: &str, steps: Option<u64>) {
        let Some(screen) = &self.0 else { return };
        let template = match steps {
            Some(_) => "{msg} [{bar:30}] {percent}% {elapsed}",
            None => "{msg} {spinner} {elapsed}",
        };
        let style = ProgressStyle::with_template(template).expect("a valid template");
        screen.bar.set_style(style.progress_chars("=> ").tick_chars(r"-\|/ "));
        screen.bar.reset();
        screen.bar.set_length(steps.unwrap_or(0));
        screen.bar.set_message(stage.to_owned());
        screen.busy_since().get_or_insert_with(Instant::now);
        screen.painter.call_once(|| {
            let screen = Arc::clone(screen);
            thread::spawn(move || screen.paint());
        });
    }

    fn advance(&self, steps: u64) {
        if let Some(screen) = &self.0 {
            screen.bar.inc(steps);
        }
    }
}

impl Screen {
    fn busy_since(&self) -> MutexGuard<'_, Option<Instant>> {
        self.busy_since.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn paint(&self) -> ! {
        loop {
            thread::sleep(FRAME);
            let busy_since = self.busy_since();
            if busy_since.is_some_and(|start| start.elapsed() >= BLINK) {
                if self.bar.is_hidden() {
                    self.bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                self.bar.tick();
            }
        }
    }
}
