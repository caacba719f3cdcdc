//! Replaces a file in one step, by way of a draft that has no name until it is complete.
//!
//! The system deletes a file without a name however the process ends, so no signal needs a handler.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{self, Path, PathBuf};

/// The new contents of `target`.
#[derive(Debug)]
pub(super) struct Draft {
    pub(super) file: File,
    target: PathBuf,
}

impl Draft {
    /// Fails if the file at `path` cannot be replaced.
    pub(super) fn new(path: &Path) -> io::Result<Self> {
        let target = resolve(path)?;
        Ok(Self { file: tempfile::tempfile_in(folder_of(&target))?, target })
    }

    /// Syncs the contents, names them, and renames them over the target.
    pub(super) fn commit(mut self) -> io::Result<()> {
        let folder = folder_of(&self.target);
        let mut builder = tempfile::Builder::new();
        builder.prefix(".pairtree-");
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{AtFlags, CWD, linkat};
            copy_access(&self.target, &self.file)?;
            self.file.sync_all()?;
            let draft = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.file));
            let link = |name: &Path| Ok(linkat(CWD, &draft, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
            if let Ok(linked) = builder.make_in(folder, link) {
                return persist(linked.into_temp_path(), &self.target);
            }
        }
        // Other systems, and file systems such as NFS, cannot name an open file, so it is copied.
        let mut copy = if self.target.exists() {
            builder.tempfile_in(folder)?
        } else {
            builder.make_in(folder, |name| File::create_new(name))?
        };
        copy_access(&self.target, copy.as_file())?;
        self.file.rewind()?;
        io::copy(&mut self.file, copy.as_file_mut())?;
        copy.as_file().sync_all()?;
        persist(copy.into_temp_path(), &self.target)
    }
}

fn persist(draft: tempfile::TempPath, target: &Path) -> io::Result<()> {
    draft.persist(target)?;
    // This makes the rename durable where the system allows. The file is whole either way.
    let _ = File::open(folder_of(target)).and_then(|folder| folder.sync_all());
    Ok(())
}

/// The canonical path of a writable file, which need not exist yet.
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    // A rename would succeed on a write-protected file. Opening also rules out a loop of links.
    match File::options().write(true).open(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
        _ => {}
    }
    let mut path = path::absolute(path)?;
    while let Ok(link) = fs::read_link(&path) {
        path = folder_of(&path).join(link);
    }
    let name = path.file_name().filter(|_| !path.to_string_lossy().ends_with(path::is_separator));
    Ok(folder_of(&path).canonicalize()?.join(name.ok_or(io::ErrorKind::IsADirectory)?))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Gives `new` the owner, group, mode and ACL of the file at `old`, or else less access.
#[cfg(unix)]
fn copy_access(old: &Path, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    let Ok(metadata) = fs::metadata(old) else { return Ok(()) };
    let mut mode = metadata.mode() & 0o777;
    let _ = fchown(new, None, Some(metadata.gid()));
    let same_group = new.metadata()?.gid() == metadata.gid();
    // Under another group, keep only what both the old group and everyone else had.
    let shared = mode & (mode >> 3) & 0o7;
    #[cfg(target_os = "linux")]
    let shared = {
        const ACL: &str = "system.posix_acl_access";
        // The draft may have inherited entries from its folder.
        let _ = rustix::fs::fremovexattr(new, ACL);
        let mut acl = vec![0; 1 << 16];
        let length = rustix::fs::getxattr(old, ACL, &mut acl[..]).ok();
        if let (Some(length), true) = (length, same_group) {
            rustix::fs::fsetxattr(new, ACL, &acl[..length], rustix::fs::XattrFlags::empty())?;
        }
        if length.is_some() { 0 } else { shared }
    };
    if !same_group {
        mode = (mode & 0o700) | (shared * 0o11);
    }
    // Some file systems have no modes, and only root may give a file away.
    let _ = new.set_permissions(fs::Permissions::from_mode(mode));
    let _ = fchown(new, Some(metadata.uid()), None);
    Ok(())
}

#[cfg(not(unix))]
fn copy_access(_: &Path, _: &File) -> io::Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests;
