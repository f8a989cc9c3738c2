//! Namespaces of a child process's own, in which folders are read-only or there is no network.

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
    let maps = IdMaps::own();
    let enter = move || {
        unshare(libc::CLONE_NEWNS, &maps)?;
        // SAFETY: the call takes only numbers, null and a constant string.
        unsafe {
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

/// Has `command` start in a network namespace that has only a loopback.
#[expect(unsafe_code, reason = "a namespace can be entered only between fork and exec")]
pub(super) fn leave_network(command: &mut Command) {
    let maps = IdMaps::own();
    let enter = move || {
        unshare(libc::CLONE_NEWNET, &maps)?;
        // SAFETY: all zeros is a valid `ifreq`, and it outlives the calls.
        unsafe {
            let mut loopback: libc::ifreq = std::mem::zeroed();
            loopback.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
            loopback.ifr_ifru.ifru_flags = libc::IFF_UP as _;
            let socket = libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0);
            check(libc::ioctl(socket, libc::SIOCSIFFLAGS as _, &raw const loopback))
        }
    };
    // SAFETY: as in `mount_read_only`.
    unsafe { command.pre_exec(enter) };
}

/// The files, with their texts, that keep a user's ids the same in a new user namespace. They are
/// made before the fork, after which nothing may allocate.
struct IdMaps([(&'static CStr, String); 3]);

impl IdMaps {
    fn own() -> Self {
        let same = |id: u32| format!("{id} {id} 1");
        Self([
            (c"/proc/self/setgroups", "deny".to_owned()),
            (c"/proc/self/uid_map", same(rustix::process::geteuid().as_raw())),
            (c"/proc/self/gid_map", same(rustix::process::getegid().as_raw())),
        ])
    }
}

/// Enters a new namespace of `kind`. Anyone but root needs a user namespace for that.
#[expect(unsafe_code, reason = "the standard library has no namespaces")]
fn unshare(kind: libc::c_int, maps: &IdMaps) -> io::Result<()> {
    // SAFETY: each call takes only numbers, or strings that outlive it.
    unsafe {
        if libc::unshare(kind) != 0 {
            check(libc::unshare(libc::CLONE_NEWUSER | kind))?;
            for (file, text) in &maps.0 {
                let file = libc::open(file.as_ptr(), libc::O_WRONLY | libc::O_CLOEXEC);
                check(libc::write(file, text.as_ptr().cast(), text.len()) as i64)?;
            }
        }
    }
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
