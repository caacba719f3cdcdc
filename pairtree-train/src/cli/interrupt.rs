//! Ctrl-C ends the process at once, even in a blocked read, and leaves no half-written file.
//!
//! Where a handler cannot be set the command runs without one: the old file is whole regardless.

use super::terminal::Terminal;
use crate::core::output::{INTERRUPTED, discard_drafts};

#[cfg(unix)]
pub(super) fn stop_cleanly(terminal: Terminal) {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    for signal in [SIGINT, SIGTERM] {
        let _ = signal_hook::flag::register(signal, INTERRUPTED.clone());
    }
    std::thread::spawn(move || {
        for signal in &mut signals {
            let _held = tidy_up(&terminal);
            // Dying of the signal, rather than exiting, also stops a shell's loop.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

#[cfg(not(unix))]
pub(super) fn stop_cleanly(terminal: Terminal) {
    let _ = ctrlc::set_handler(move || {
        INTERRUPTED.store(true, std::sync::atomic::Ordering::SeqCst);
        let _held = tidy_up(&terminal);
        std::process::exit(130)
    });
}

fn tidy_up(terminal: &Terminal) -> impl Sized {
    terminal.clear();
    discard_drafts()
}
