//! Writes results so that a failure leaves the old file whole.

mod draft;

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use same_file::Handle;

use crate::{Error, Result};
use draft::{Draft, resolve};

/// A buffered destination. A file is replaced only on [`Output::finish`], and keeps its
/// permissions and any symbolic link to it. Devices and pipes are written directly.
pub struct Output {
    name: String,
    writer: BufWriter<Box<dyn Write + Send + Sync>>,
    draft: Option<Draft>,
    is_terminal: bool,
}

impl Output {
    /// Opens `path`, or standard output for `None` or `-`. Refuses a path that is one of `inputs`
    /// or that cannot be written, so call this before any long work.
    pub fn create(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        let path = path.filter(|path| !Self::names_stdout(path));
        let name = path.map_or("standard output".into(), |path| path.display().to_string());
        if let Some(input) = inputs.iter().find(|input| overwrites(path, input)) {
            return Err(Error::usage(format!(
                "writing to {name} would overwrite {}, which this command also uses; \
                 choose another output",
                input.display()
            )));
        }
        let (is_terminal, writer, draft): (_, Box<dyn Write + Send + Sync>, _) = match path {
            None => (io::stdout().is_terminal(), Box::new(io::stdout()), None),
            Some(path) => {
                let (file, draft) = open(path).map_err(|cause| write_error(&name, &cause))?;
                (file.is_terminal(), Box::new(file), draft)
            }
        };
        Ok(Self { name, writer: BufWriter::with_capacity(1 << 16, writer), draft, is_terminal })
    }

    /// Whether a path stands for standard output.
    pub fn names_stdout(path: &Path) -> bool {
        path == "-" || path == "/dev/stdout"
    }

    /// Whether this writes to a terminal.
    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// Writes bytes, with an error that names the destination.
    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).map_err(|cause| write_error(&self.name, &cause))
    }

    /// Writes the last bytes, or the only ones, and finishes.
    pub fn finish_with(mut self, bytes: &[u8]) -> Result<()> {
        self.put(bytes)?;
        self.finish()
    }

    /// Flushes, and puts the file in place.
    pub fn finish(mut self) -> Result<()> {
        let done = self.writer.flush().and_then(|()| self.draft.map_or(Ok(()), Draft::commit));
        done.map_err(|cause| write_error(&self.name, &cause))
    }
}

fn open(path: &Path) -> io::Result<(File, Option<Draft>)> {
    // These name a file that the shell has already opened, perhaps for appending.
    let descriptor = ["/dev/stderr", "/dev/fd", "/proc"].iter().any(|at| path.starts_with(at));
    if descriptor || is_special(path) {
        return Ok((File::options().append(true).open(path)?, None));
    }
    let draft = Draft::new(path)?;
    Ok((draft.file.try_clone()?, Some(draft)))
}

fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file())
}

fn write_error(name: &str, cause: &io::Error) -> Error {
    Error::io(format_args!("write {name}"), cause)
}

/// Whether writing to `output`, or to standard output, would change the regular file `input`.
fn overwrites(output: Option<&Path>, input: &Path) -> bool {
    if let Some(output) = output.filter(|output| !output.exists()) {
        // A command with two outputs lists the first as an input, before either exists.
        return !input.exists() && resolve(output).is_ok_and(|it| resolve(input).ok() == Some(it));
    }
    // Opening a pipe would block.
    let file = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let written = output.map_or_else(|| Handle::stdout().ok(), file);
    let read = if input == "-" { Handle::stdin().ok() } else { file(input) };
    written == read && read.is_some_and(|it| it.as_file().metadata().is_ok_and(|it| it.is_file()))
}
