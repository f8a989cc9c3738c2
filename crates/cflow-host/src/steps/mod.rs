//! What the steps of flows ask of the machine.

mod copy;
mod documents;
mod merge;
mod parcel;
mod work;

pub use self::copy::PrivateCopy;
pub use self::documents::{limit_own_memory, read_regular};
pub use self::parcel::Parcel;
pub use self::work::{Destination, Work};
pub use crate::disk::real_path;
pub use crate::git::{Letter, Remote};
pub use crate::process::files::room_for_a_process;
use crate::snapshot::is_named_like_install;

/// Makes `folder` if need be. A new one is for its user alone.
pub fn make_private_folder(folder: &std::path::Path) -> cflow_core::Result<()> {
    let make =
        || std::fs::create_dir_all(folder).and_then(|()| crate::disk::set_mode(folder, 0o700));
    if folder.is_dir() { Ok(()) } else { crate::IoContext::at(make(), folder) }
}

/// Up to `limit` files under `root` that are neither hidden nor ignored, by their paths from it.
pub fn list_files(root: &std::path::Path, limit: usize) -> Vec<String> {
    let walk = ignore::WalkBuilder::new(root)
        .require_git(false)
        .filter_entry(|it| !is_named_like_install(it.file_name().as_encoded_bytes()))
        .build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files
        .filter_map(|file| Some(crate::disk::within(root, file.path())?.to_string()))
        .take(limit)
        .collect()
}
