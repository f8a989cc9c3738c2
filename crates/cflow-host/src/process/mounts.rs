//! Makes folders read-only to a child process, in a mount namespace of its own.

use std::ffi::{CStr, CString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::ptr::null;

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
