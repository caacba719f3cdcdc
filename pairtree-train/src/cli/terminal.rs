//! Results on standard output; progress and notices on standard error.

use std::io::{self, IsTerminal, Write};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::Result;
use crate::core::output::Output;
use crate::core::{Progress, Silent};

/// Shows a progress bar when standard error is a terminal and the command takes over 0.4 s.
pub(super) struct Terminal(ProgressBar);

impl Terminal {
    pub(super) fn new() -> Self {
        let bar = ProgressBar::hidden();
        bar.finish_and_clear();
        if io::stderr().is_terminal() {
            let bar = bar.clone();
            thread::spawn(move || {
                thread::sleep(Duration::from_millis(400));
                bar.set_draw_target(ProgressDrawTarget::stderr());
                loop {
                    if !bar.is_finished() {
                        bar.tick();
                    }
                    thread::sleep(Duration::from_millis(100));
                }
            });
        }
        Self(bar)
    }

    /// Clears the bar, and writes each line after a label such as `note`.
    pub(super) fn say(&self, label: &str, lines: &[impl std::fmt::Display]) {
        self.0.finish_and_clear();
        for line in lines {
            // With standard error closed there is nowhere to report a failure.
            let _ = io::stderr().write_all(format!("{label}: {line}\n").as_bytes());
        }
    }

    /// Writes the notices, and then a result to standard output.
    pub(super) fn print(&self, notices: &[String], text: &str) -> Result<()> {
        self.say("note", notices);
        Output::create(None, &[])?.finish_with(text.as_bytes())
    }

    /// The progress to show while rows stream to `output`: none, if they go to the screen.
    pub(super) fn beside(&self, output: &Output) -> &dyn Progress {
        if output.is_terminal() { &Silent } else { self }
    }
}

impl Progress for Terminal {
    fn begin(&self, stage: &str, steps: Option<u64>) {
        let template = match steps {
            Some(_) => "{msg} [{bar:30}] {percent}% {elapsed}",
            None => "{msg} {spinner} {elapsed}",
        };
        let style = ProgressStyle::with_template(template).expect("a valid template");
        self.0.set_style(style.progress_chars("=> ").tick_chars(r"-\|/ "));
        self.0.set_length(steps.unwrap_or(0));
        self.0.set_message(stage.to_owned());
        self.0.reset();
    }

    fn advance(&self, steps: u64) {
        self.0.inc(steps);
    }
}
