//! An export's file, which has its name only once it is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

/// Small enough to stay in the processor's cache between being filled and being written.
const BUFFER: usize = 128 << 10;

/// Whether an export might write a file of this name.
pub(crate) fn is_output(name: &str) -> bool {
    let name = name.strip_suffix(".partial").unwrap_or(name);
    is_shard(name) || matches!(name, "mutants.jsonl" | "mutants.har" | "mutants.csv")
}

pub(super) fn is_shard(name: &str) -> bool {
    let number = name.strip_prefix("mutants-").and_then(|rest| rest.strip_suffix(".jsonl.zst"));
    number
        .is_some_and(|number| number.len() >= 5 && number.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Dropped without [`Draft::keep`], it removes its file.
pub(super) struct Draft {
    partial: PathBuf,
    name: String,
}

impl Draft {
    pub(super) fn create(folder: &Path, name: &str) -> io::Result<(Self, BufWriter<File>)> {
        let partial = folder.join(format!("{name}.partial"));
        remove(&partial)?;
        let file = File::create_new(&partial)?;
        Ok((Self { partial, name: name.to_owned() }, BufWriter::with_capacity(BUFFER, file)))
    }

    pub(super) fn keep(self) -> io::Result<String> {
        let path = self.partial.with_file_name(&self.name);
        // Renaming over a file makes ext4 write all of the new one to disk first.
        remove(&path)?;
        fs::rename(&self.partial, path)?;
        Ok(self.name.clone())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.partial);
    }
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
