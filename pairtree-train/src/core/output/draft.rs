//! Replaces a file in one step, by way of a draft beside it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

/// The drafts now on disk, for a process that must end without unwinding.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Set by a signal handler. Ctrl-C also stops the program that feeds this one, and the input
/// that then ends early must not be taken for the whole.
pub(crate) static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every draft. No new one can appear while the result is held.
#[cfg(feature = "cli")]
pub(crate) fn discard_drafts() -> impl Sized {
    let drafts = drafts();
    for draft in drafts.iter() {
        let _ = fs::remove_file(draft);
    }
    drafts
}

/// The new contents of a file. Nothing is on disk before the first write, so even a process
/// that is killed outright during its long work leaves nothing behind.
#[derive(Debug)]
pub(super) struct Replacement {
    target: PathBuf,
    draft: Option<Draft>,
}

impl Replacement {
    /// Checks that the file at `path`, or at the end of its links, can be replaced.
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        if path.to_string_lossy().ends_with(path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // A rename would go through even where the file is write-protected.
        match File::options().write(true).open(path) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
            _ => {}
        }
        let mut target = path::absolute(path)?;
        // The system has just followed these links, so they hold no loop.
        while let Ok(link) = fs::read_link(&target) {
            target = folder_of(&target).join(link);
        }
        Draft::beside(&target)?;
        Ok(Self { target, draft: None })
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let draft = self.take_draft()?;
        self.draft.insert(draft).file.as_file().write(bytes)
    }

    pub(super) fn commit(mut self) -> io::Result<()> {
        let Draft { file, _listed } = self.take_draft()?;
        file.as_file().sync_all()?;
        if INTERRUPTED.load(Ordering::SeqCst) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        file.persist(&self.target)?;
        // This makes the rename durable where the system allows. The file is whole either way.
        let _ = File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all());
        Ok(())
    }

    fn take_draft(&mut self) -> io::Result<Draft> {
        self.draft.take().map_or_else(|| Draft::beside(&self.target), Ok)
    }
}

/// A temporary file, removed when dropped.
#[derive(Debug)]
struct Draft {
    file: NamedTempFile,
    _listed: Listed,
}

impl Draft {
    fn beside(target: &Path) -> io::Result<Self> {
        let draft = {
            let mut drafts = drafts();
            // Opened here because tempfile would make it private, and would name it in errors.
            let file = tempfile::Builder::new()
                .prefix(".pairtree-")
                .make_in(folder_of(target), |path| File::create_new(path))?;
            drafts.push(file.path().into());
            Self { _listed: Listed(file.path().into()), file }
        };
        if let Ok(old) = fs::metadata(target) {
            inherit_access(draft.file.as_file(), &old);
        }
        Ok(draft)
    }
}

/// Copies the owner and permissions as far as this user may, and as this file system has them.
fn inherit_access(file: &File, old: &fs::Metadata) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(file, None, Some(old.gid()));
        let _ = fchown(file, Some(old.uid()), None);
    }
    let _ = file.set_permissions(old.permissions());
}

/// An entry of [`DRAFTS`], removed when dropped.
#[derive(Debug)]
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        drafts().retain(|draft| *draft != self.0);
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
