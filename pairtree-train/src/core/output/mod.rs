//! Writes results so that a failure leaves the old file whole.

mod draft;

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{self, Path};

use same_file::Handle;

use crate::{Error, Result};
use draft::Replacement;
#[cfg(feature = "cli")]
pub(crate) use draft::{INTERRUPTED, discard_drafts};

const BUFFER_BYTES: usize = 1 << 16;

/// A buffered destination that takes effect only on [`Output::finish`].
///
/// A file is written beside its place and then renamed over it, keeping the old file's
/// permissions and any link to it. Devices and pipes are written directly.
#[derive(Debug)]
pub struct Output {
    name: String,
    sink: BufWriter<Sink>,
}

#[derive(Debug)]
enum Sink {
    Stdout(io::Stdout),
    Stream(File),
    File(Replacement),
}

impl Output {
    /// Opens `path`, or standard output for `None` or `-`. Refuses a path that is one of `inputs`
    /// or that cannot be written, so call this before any long work.
    pub fn create(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        let path = path.filter(|path| !Self::names_stdout(path));
        let name = path.map_or("standard output".into(), |path| path.display().to_string());
        if let Some(input) = input_at(path, inputs) {
            return Err(Error::usage(format!(
                "writing to {name} would overwrite {}, which this command also uses; \
                 choose another output",
                input.display()
            )));
        }
        let sink = path.map_or_else(|| Ok(Sink::Stdout(io::stdout())), Sink::open);
        let sink = sink.map_err(|cause| write_error(&name, &cause))?;
        Ok(Self { name, sink: BufWriter::with_capacity(BUFFER_BYTES, sink) })
    }

    /// Whether a path stands for standard output.
    pub fn names_stdout(path: &Path) -> bool {
        path == "-" || path == "/dev/stdout"
    }

    /// Whether a person is reading this as it is written.
    pub fn is_terminal(&self) -> bool {
        match self.sink.get_ref() {
            Sink::Stdout(stdout) => stdout.is_terminal(),
            Sink::Stream(stream) => stream.is_terminal(),
            Sink::File(_) => false,
        }
    }

    /// Writes bytes, with an error that names the destination.
    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.sink.write_all(bytes).map_err(|cause| write_error(&self.name, &cause))
    }

    /// Writes the last bytes, or the only ones, and finishes.
    pub fn finish_with(mut self, bytes: &[u8]) -> Result<()> {
        self.put(bytes)?;
        self.finish()
    }

    /// Flushes, and puts the file in place.
    pub fn finish(mut self) -> Result<()> {
        let done = self.sink.flush().and_then(|()| match self.sink.into_parts().0 {
            Sink::File(replacement) => replacement.commit(),
            Sink::Stdout(_) | Sink::Stream(_) => Ok(()),
        });
        done.map_err(|cause| write_error(&self.name, &cause))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        // These name a file that the shell has already opened, perhaps for appending.
        let descriptor = ["/dev/stderr", "/dev/fd", "/proc"].iter().any(|at| path.starts_with(at));
        if descriptor || fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            File::options().append(true).open(path).map(Self::Stream)
        } else {
            Replacement::of(path).map(Self::File)
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stdout(stdout) => stdout.write(bytes),
            Self::Stream(stream) => stream.write(bytes),
            Self::File(replacement) => replacement.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stdout(stdout) => stdout.flush(),
            Self::Stream(_) | Self::File(_) => Ok(()),
        }
    }
}

fn write_error(name: &str, cause: &io::Error) -> Error {
    Error::io(format_args!("write {name}"), cause)
}

/// The identity of a regular file. Anything else is left unopened, since a pipe would block.
fn file_at(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

/// The input that is the file at `path`, or the one behind standard output.
fn input_at<'a>(path: Option<&Path>, inputs: &[&'a Path]) -> Option<&'a Path> {
    let mut inputs = inputs.iter().copied();
    if let Some(path) = path.filter(|path| !path.exists()) {
        // A command with two outputs counts the first among the inputs, before either is written.
        let place = path::absolute(path).ok();
        return inputs.find(|input| path::absolute(input).ok() == place);
    }
    let written = path.map_or_else(|| Handle::stdout().ok(), file_at)?;
    // A terminal is both standard input and standard output, and loses nothing by it.
    written.as_file().metadata().ok().filter(fs::Metadata::is_file)?;
    inputs.find(|&input| {
        let read = if input == "-" { Handle::stdin().ok() } else { file_at(input) };
        read.as_ref() == Some(&written)
    })
}
