//! The digests of files that have not been written to since they were last read.
//!
//! The file is a checksum, the objects' generation, and a block for each folder. Losing it costs
//! only time, so one that does not check is ignored.

use std::collections::HashMap;
use std::path::Path;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath, Result};

use crate::disk::{Stamp, write_atomically};

/// The file's content, once checked.
pub(super) fn load(path: &Path, generation: Digest) -> Vec<u8> {
    let bytes = std::fs::read(path).unwrap_or_default();
    let is_sound = bytes.split_first_chunk().is_some_and(|(sum, rest)| {
        rest.starts_with(generation.as_bytes()) && Digest::of(rest).as_bytes() == sum
    });
    if is_sound { bytes } else { Vec::new() }
}

/// Each folder's block, by the folder's path.
pub(super) fn blocks(loaded: &[u8]) -> HashMap<&[u8], &[u8]> {
    let mut rest = loaded.get(64..).unwrap_or_default();
    std::iter::from_fn(|| {
        let (folder, after) = rest.split_once_str(b"\0")?;
        let (length, after) = after.split_first_chunk()?;
        let (block, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        rest = after;
        Some((folder, block))
    })
    .collect()
}

pub(super) fn save(path: &Path, generation: Digest, blocks: &[(RepoPath, Vec<u8>)]) -> Result<()> {
    let mut bytes = [[0; 32], *generation.as_bytes()].concat();
    for (folder, block) in blocks {
        for part in [folder.as_bytes(), &[0], &(block.len() as u32).to_le_bytes(), block] {
            bytes.extend_from_slice(part);
        }
    }
    let sum = Digest::of(&bytes[32..]);
    bytes[..32].copy_from_slice(sum.as_bytes());
    write_atomically(path, &bytes)
}

/// Adds a file to a block. Files go in the order of their names.
pub(super) fn push(block: &mut Vec<u8>, name: &[u8], stamp: Stamp, content: Digest) {
    for part in [&stamp.0, &content.as_bytes()[..], name, &[0]] {
        block.extend_from_slice(part);
    }
}

/// Finds `name` in what is left of a block, and moves past it. Names are asked for in order.
pub(super) fn take(block: &mut &[u8], name: &[u8], stamp: Stamp) -> Option<Digest> {
    loop {
        let (cached_stamp, rest) = block.split_first_chunk()?;
        let (content, rest) = rest.split_first_chunk()?;
        let (cached_name, rest) = rest.split_once_str(b"\0")?;
        if cached_name > name {
            return None;
        }
        *block = rest;
        if cached_name == name {
            return (*cached_stamp == stamp.0).then(|| Digest::from_bytes(*content));
        }
    }
}
