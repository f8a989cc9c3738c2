//! Keeps a scratch run from writing to the live tree, on Linux.
//!
//! A private mount namespace makes exactly the named folders read-only. Where that is not allowed,
//! Landlock serves. It can only list what is writable, so a run under it also cannot make new
//! entries in the folders above the live tree.

use std::ffi::{CStr, CString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::ptr::null;

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

use super::Confinement;

pub(super) fn spawn(prepare: &dyn Fn() -> Command, confinement: &Confinement) -> io::Result<Child> {
    in_namespace(prepare(), confinement).or_else(|_| under_landlock(prepare(), confinement))
}

fn in_namespace(mut command: Command, confinement: &Confinement) -> io::Result<Child> {
    mount_read_only(&mut command, &confinement.read_only, Some(&confinement.own))?;
    command.spawn()
}

/// Has `command` start in a mount namespace where `read_only` are so, all but `own`.
#[expect(unsafe_code, reason = "a namespace can be entered only between fork and exec")]
pub(super) fn mount_read_only(
    command: &mut Command,
    read_only: &[PathBuf],
    own: Option<&PathBuf>,
) -> io::Result<()> {
    let c_path = |path: &PathBuf| CString::new(path.as_os_str().as_bytes());
    let read_only = read_only.iter().map(c_path).collect::<Result<Vec<_>, _>>()?;
    let own = own.map(c_path).transpose()?;
    let same = |id: u32| format!("{id} {id} 1");
    let maps = [
        (c"/proc/self/setgroups", "deny".to_owned()),
        (c"/proc/self/uid_map", same(rustix::process::geteuid().as_raw())),
        (c"/proc/self/gid_map", same(rustix::process::getegid().as_raw())),
    ];
    let enter = move || {
        // SAFETY: each call takes only numbers, null, or strings that this closure owns.
        unsafe {
            if libc::unshare(libc::CLONE_NEWNS) != 0 {
                check(libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS))?;
                for (file, text) in &maps {
                    let file = libc::open(file.as_ptr(), libc::O_WRONLY | libc::O_CLOEXEC);
                    check(libc::write(file, text.as_ptr().cast(), text.len()) as i64)?;
                }
            }
            check(libc::mount(
                null(),
                c"/".as_ptr(),
                null(),
                libc::MS_REC | libc::MS_PRIVATE,
                null(),
            ))?;
        }
        read_only.iter().try_for_each(|folder| rebind(folder, libc::MOUNT_ATTR_RDONLY, 0))?;
        own.iter().try_for_each(|own| rebind(own, 0, libc::MOUNT_ATTR_RDONLY))
    };
    // SAFETY: `enter` makes only system calls. It does not allocate or take a lock, so it is sound
    // in the child of a process with threads.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

/// Mounts `folder` on itself, and sets and clears attributes of the new mount.
#[expect(unsafe_code, reason = "the standard library has no mount")]
fn rebind(folder: &CStr, attr_set: u64, attr_clr: u64) -> io::Result<()> {
    let attributes = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    let folder = folder.as_ptr();
    // SAFETY: `folder` and `attributes` outlive both calls, and the size is that of `attributes`.
    unsafe {
        check(libc::mount(folder, folder, null(), libc::MS_BIND | libc::MS_REC, null()))?;
        let size = size_of::<libc::mount_attr>();
        check(libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            folder,
            libc::AT_RECURSIVE,
            &raw const attributes,
            size,
        ))
    }
}

pub(super) fn check(result: impl Into<i64>) -> io::Result<()> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// On a kernel without Landlock this restricts nothing, and the scratch tree's copies are the
/// only protection.
fn under_landlock(mut command: Command, confinement: &Confinement) -> io::Result<Child> {
    let mut writable = vec![confinement.own.clone()];
    add_writable(Path::new("/"), &confinement.read_only, &mut writable);
    // Landlock binds one thread and its children, so the thread ends with this call.
    let confined = move || {
        let write = AccessFs::from_write(ABI::V3);
        let ruleset = Ruleset::default().handle_access(write).and_then(Ruleset::create);
        let ruleset =
            ruleset.and_then(|ruleset| ruleset.add_rules(path_beneath_rules(&writable, write)));
        ruleset.and_then(|ruleset| ruleset.restrict_self()).map_err(io::Error::other)?;
        command.spawn()
    };
    std::thread::spawn(confined)
        .join()
        .map_err(|_| io::Error::other("the confining thread panicked"))?
}

fn add_writable(folder: &Path, read_only: &[PathBuf], writable: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        // A rule on a link would be a rule on its target.
        if read_only.contains(&path) || path.is_symlink() {
            continue;
        } else if read_only.iter().any(|it| it.starts_with(&path)) {
            add_writable(&path, read_only, writable);
        } else {
            writable.push(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The namespace is tested through the binary; this is the way that a machine may never take.
    #[test]
    fn under_landlock_a_command_writes_everywhere_but_the_live_tree() {
        let top = tempfile::tempdir().unwrap();
        let [live, own, other] = ["live", "live/own", "other"].map(|name| top.path().join(name));
        [&own, &other].into_iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        std::fs::write(live.join("kept"), "whole").unwrap();
        let mut command = Command::new("sh");
        command
            .args(["-c", "echo > live/kept; rm -f live/kept; touch live/new live/own/a other/b"]);
        command.current_dir(top.path()).stderr(std::process::Stdio::null());
        let confinement = Confinement { read_only: vec![live.clone()], own: own.clone() };
        under_landlock(command, &confinement).unwrap().wait().unwrap();
        assert_eq!(std::fs::read_to_string(live.join("kept")).unwrap(), "whole");
        let made = [live.join("new"), own.join("a"), other.join("b")].map(|it| it.exists());
        assert_eq!(made, [false, true, true]);
    }
}
