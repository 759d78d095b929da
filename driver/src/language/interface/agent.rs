//! The parts of an agent, which is the code that httpmut loads into the tests.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::Invocation;

/// Paths, each with the text of its file.
pub(crate) type Files = &'static [(&'static str, &'static str)];

/// Makes [`Files`] of paths in the folder `agent` beside the calling file.
macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("agent/", $name)))),*] };
}
pub(crate) use files;

/// Code that every process of a language loads as it starts: a runner's plugin, the taps or the tracer.
pub(crate) struct AgentPart {
    pub files: &'static [Files],
    /// Makes a command load the files from a folder.
    pub load: fn(&Path, &mut Invocation) -> Result<()>,
}

impl AgentPart {
    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        for (name, text) in self.files.concat() {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text)?;
        }
        Ok(())
    }

    pub(crate) fn inject(&self, folder: &Path, invocation: &mut Invocation) -> Result<()> {
        self.write(folder)?;
        (self.load)(folder, invocation)
    }
}
