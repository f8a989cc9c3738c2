//! Content by digest, in one append-only data file with an append-only index.
//!
//! Data is synced before the index names it, so a crash can leave only bytes that nothing names.
//! Every read checks the digest. The index starts with a header that names its data file, which
//! lets [`Objects::retain`] replace both with one rename.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cflow_core::{Code, Digest, Error, Result};

use crate::disk::{self, IoContext};
use crate::home::random_digest;

/// A larger file is streamed into the store.
pub(crate) const MAX_IN_MEMORY: u64 = 4 << 20;
const MAGIC: &[u8; 16] = b"cflow objects 1\n";
/// The size of the header and of each entry: a digest, an offset and a length.
const ENTRY: usize = 48;
/// So many objects are looked up in the index file before it is worth loading.
const COLD_LOOKUPS: u8 = 12;

#[derive(Clone, Copy)]
struct Span {
    offset: u64,
    length: u64,
}

pub(crate) struct Objects {
    folder: PathBuf,
    state: Mutex<State>,
}

struct State {
    generation: Digest,
    index: HashMap<Digest, Span>,
    /// How much of the index file has been read.
    index_read: u64,
    cold_lookups: u8,
    data: File,
    batch: Option<Batch>,
}

/// Objects that are written and not yet durable. It holds the writers' lock.
struct Batch {
    _lock: File,
    index: File,
    data: BufWriter<File>,
    end: u64,
    entries: Vec<u8>,
}

impl Objects {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("index");
        if !path.exists() {
            let (_, draft) = start_generation(folder)?;
            // Another process may have been first, and then its index stands.
            let _ = draft.persist_noclobber(&path);
        }
        let mut header = [0; ENTRY];
        File::open(&path)
            .and_then(|mut index| index.read_exact(&mut header))
            .map_err(|_| damaged(folder))?;
        let generation = header.strip_prefix(MAGIC).and_then(|rest| rest.try_into().ok());
        let generation = Digest::from_bytes(generation.ok_or_else(|| damaged(folder))?);
        let data = File::open(data_path(folder, generation)).map_err(|_| damaged(folder))?;
        let state = State {
            generation,
            index: HashMap::new(),
            index_read: ENTRY as u64,
            cold_lookups: 0,
            data,
            batch: None,
        };
        Ok(Self { folder: folder.to_owned(), state: Mutex::new(state) })
    }

    /// Changes whenever objects may have been dropped. Caches that name objects carry it.
    pub(crate) fn generation(&self) -> Digest {
        self.state().generation
    }

    /// The permissions that the umask gives a file, as it gave the data file.
    pub(crate) fn mode_of_new_files(&self) -> Result<u16> {
        Ok(disk::mode(&self.state().data.metadata().at(&self.folder)?) & 0o666)
    }

    pub(crate) fn contains(&self, digest: Digest) -> Result<bool> {
        Ok(self.find(&mut self.state(), digest)?.is_some())
    }

    pub(crate) fn size(&self, digest: Digest) -> Result<u64> {
        Ok(self.span(&mut self.state(), digest)?.length)
    }

    pub(crate) fn get(&self, digest: Digest) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy_to(digest, &mut bytes, &self.folder)?;
        Ok(bytes)
    }

    /// Writes an object to `out`, which is the file `out_path`.
    pub(crate) fn copy_to(
        &self,
        digest: Digest,
        out: &mut dyn Write,
        out_path: &Path,
    ) -> Result<()> {
        let mut state = self.state();
        let span = self.span(&mut state, digest)?;
        state.batch.as_mut().map_or(Ok(()), |batch| batch.data.flush()).at(&self.folder)?;
        state.data.seek(SeekFrom::Start(span.offset)).at(&self.folder)?;
        let (read, _) = copy_hashing(&mut (&state.data).take(span.length), out).at(out_path)?;
        if read == digest { Ok(()) } else { Err(damaged(&self.folder)) }
    }

    /// Adds `bytes`. They are durable after [`Self::commit`].
    pub(crate) fn put(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        let mut state = self.state();
        if !self.holds(&mut state, digest)? {
            self.append(&mut state, |data| {
                data.write_all(bytes).map(|()| (digest, bytes.len() as u64))
            })?;
        }
        Ok(digest)
    }

    /// Adds the content of a file that is too large to hold in memory.
    pub(crate) fn put_file(&self, file: &mut File, path: &Path) -> Result<Digest> {
        let (digest, _) = copy_hashing(file, &mut io::sink()).at(path)?;
        let mut state = self.state();
        if self.holds(&mut state, digest)? {
            return Ok(digest);
        }
        file.rewind().at(path)?;
        self.append(&mut state, |data| copy_hashing(file, data))
    }

    /// Adds all that `reader` gives.
    pub(crate) fn put_stream(&self, reader: &mut dyn Read) -> Result<Digest> {
        self.append(&mut self.state(), |data| copy_hashing(reader, data))
    }

    pub(crate) fn commit(&self) -> Result<()> {
        let mut state = self.state();
        let Some(mut batch) = state.batch.take() else { return Ok(()) };
        let mut commit = || {
            batch.data.flush()?;
            batch.data.get_ref().sync_data()?;
            // The next whole entry starts here, even if a crash left half of one.
            batch.index.seek(SeekFrom::Start(state.index_read))?;
            batch.index.write_all(&batch.entries)?;
            batch.index.sync_data()
        };
        let committed = commit().at(&self.folder);
        match committed {
            Ok(()) => state.index_read += batch.entries.len() as u64,
            Err(_) => state.forget(),
        }
        committed
    }

    /// Keeps only `live`. No other process may have these objects open.
    pub(crate) fn retain(self, live: &HashSet<Digest>) -> Result<()> {
        let (generation, mut index) = start_generation(&self.folder)?;
        let path = data_path(&self.folder, generation);
        let mut data = BufWriter::new(File::create(&path).at(&path)?);
        let (mut entries, mut offset) = (Vec::new(), 0);
        for &digest in live {
            let length = self.size(digest)?;
            self.copy_to(digest, &mut data, &path)?;
            entries.extend(entry(digest, Span { offset, length }));
            offset += length;
        }
        let swap = || {
            data.into_inner()?.sync_data()?;
            index.write_all(&entries)?;
            index.as_file().sync_data()?;
            index.persist(self.folder.join("index"))?;
            drop(self.state);
            let files = self.folder.read_dir()?.map(|entry| Ok(entry?.path()));
            let files = files.collect::<io::Result<Vec<_>>>()?;
            files
                .iter()
                .filter(|it| **it != path && !it.ends_with("index"))
                .try_for_each(|it| disk::remove(it))
        };
        swap().at(&self.folder)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn span(&self, state: &mut State, digest: Digest) -> Result<Span> {
        self.find(state, digest)?.ok_or_else(|| damaged(&self.folder))
    }

    fn find(&self, state: &mut State, digest: Digest) -> Result<Option<Span>> {
        if state.index.is_empty() && state.cold_lookups < COLD_LOOKUPS {
            state.cold_lookups += 1;
            return self.search(digest).at(&self.folder);
        }
        self.holds(state, digest)?;
        Ok(state.index.get(&digest).copied())
    }

    /// Searches from the end, where the covers and top folders of snapshots are.
    fn search(&self, digest: Digest) -> io::Result<Option<Span>> {
        const ENTRIES_PER_READ: u64 = 1024;
        let mut index = File::open(self.folder.join("index"))?;
        let mut end = index.metadata()?.len() / ENTRY as u64;
        let mut bytes = Vec::new();
        while end > 1 {
            let start = end.saturating_sub(ENTRIES_PER_READ).max(1);
            bytes.resize((end - start) as usize * ENTRY, 0);
            index.seek(SeekFrom::Start(start * ENTRY as u64))?;
            index.read_exact(&mut bytes)?;
            let mut entries = bytes.as_chunks::<ENTRY>().0.iter().rev();
            if let Some(entry) = entries.find(|entry| entry.starts_with(digest.as_bytes())) {
                return Ok(Some(read_entry(entry).1));
            }
            end = start;
        }
        Ok(None)
    }

    fn holds(&self, state: &mut State, digest: Digest) -> Result<bool> {
        if !state.index.contains_key(&digest) && state.batch.is_none() {
            self.read_new_entries(state)?;
        }
        Ok(state.index.contains_key(&digest))
    }

    fn read_new_entries(&self, state: &mut State) -> Result<()> {
        let mut bytes = Vec::new();
        let mut index = File::open(self.folder.join("index")).at(&self.folder)?;
        index
            .seek(SeekFrom::Start(state.index_read))
            .and_then(|_| index.read_to_end(&mut bytes))
            .at(&self.folder)?;
        let (entries, _torn) = bytes.as_chunks::<ENTRY>();
        state.index.extend(entries.iter().map(read_entry));
        state.index_read += (entries.len() * ENTRY) as u64;
        Ok(())
    }

    fn append(
        &self,
        state: &mut State,
        write: impl FnOnce(&mut dyn Write) -> io::Result<(Digest, u64)>,
    ) -> Result<Digest> {
        let mut batch = match state.batch.take() {
            Some(batch) => batch,
            None => self.start_batch(state)?,
        };
        let (digest, length) =
            write(&mut batch.data).at(&self.folder).inspect_err(|_| state.forget())?;
        let span = Span { offset: batch.end, length };
        batch.end += length;
        batch.entries.extend(entry(digest, span));
        state.index.insert(digest, span);
        state.batch = Some(batch);
        Ok(digest)
    }

    fn start_batch(&self, state: &mut State) -> Result<Batch> {
        let start = || {
            let index = OpenOptions::new().write(true).open(self.folder.join("index"))?;
            // Windows lets nobody read a locked file. Elsewhere, older releases lock the index.
            let name = if cfg!(windows) { "lock" } else { "index" };
            let lock = OpenOptions::new()
                .append(true)
                .read(true)
                .create(cfg!(windows))
                .open(self.folder.join(name))?;
            lock.lock()?;
            let data =
                OpenOptions::new().append(true).open(data_path(&self.folder, state.generation))?;
            let end = data.metadata()?.len();
            Ok(Batch {
                _lock: lock,
                index,
                data: BufWriter::with_capacity(1 << 20, data),
                end,
                entries: Vec::new(),
            })
        };
        let batch = start().at(&self.folder)?;
        self.read_new_entries(state)?;
        Ok(batch)
    }
}

impl State {
    /// Drops what is known of a batch that failed, by starting again from the index file.
    fn forget(&mut self) {
        self.index.clear();
        self.index_read = ENTRY as u64;
    }
}

fn read_entry(entry: &[u8; ENTRY]) -> (Digest, Span) {
    let number = |at: usize| u64::from_le_bytes(std::array::from_fn(|byte| entry[at + byte]));
    let digest = Digest::from_bytes(std::array::from_fn(|byte| entry[byte]));
    (digest, Span { offset: number(32), length: number(40) })
}

/// An empty data file, and an index for it that is not yet in place.
fn start_generation(folder: &Path) -> Result<(Digest, tempfile::NamedTempFile)> {
    let generation = random_digest()?;
    let start = || {
        fs::create_dir_all(folder)?;
        File::create(data_path(folder, generation))?;
        let mut index = tempfile::NamedTempFile::new_in(folder)?;
        index.write_all(&[&MAGIC[..], generation.as_bytes()].concat())?;
        index.as_file().sync_data()?;
        Ok((generation, index))
    };
    start().at(folder)
}

fn data_path(folder: &Path, generation: Digest) -> PathBuf {
    folder.join(format!("data-{}", generation.name()))
}

fn entry(digest: Digest, span: Span) -> impl Iterator<Item = u8> {
    (*digest.as_bytes())
        .into_iter()
        .chain(span.offset.to_le_bytes())
        .chain(span.length.to_le_bytes())
}

pub(crate) fn copy_hashing(from: &mut dyn Read, to: &mut dyn Write) -> io::Result<(Digest, u64)> {
    let mut hasher = blake3::Hasher::new();
    let mut buffer = [0; 16 << 10];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok((Digest::from_bytes(hasher.finalize().into()), hasher.count())),
            Ok(read) => {
                hasher.update(&buffer[..read]);
                to.write_all(&buffer[..read])?;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

pub(super) fn damaged(folder: &Path) -> Error {
    Error::new(
        Code::StoreCorrupt,
        folder.display(),
        "A snapshot's content is missing or damaged.",
        "Restore this folder from a backup; or close the task with `cflow-cli cancel` and move the folder aside.",
    )
}
