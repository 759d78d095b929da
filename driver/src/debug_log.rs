//! The debug log in the output folder, which says why a run chose as it did.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use tracing::Level;
use tracing_subscriber::fmt::time::Uptime;

/// From now on, what the program logs goes to a new file at `path`.
pub(crate) fn start(path: &Path) -> io::Result<()> {
    let subscriber = tracing_subscriber::fmt()
        .with_writer(Mutex::new(WithoutSecrets(File::create(path)?)))
        .with_max_level(Level::DEBUG)
        .with_timer(Uptime::default())
        .with_level(false)
        .finish();
    // A program that embeds httpmut may have a subscriber already, which then gets the log.
    tracing::subscriber::set_global_default(subscriber).ok();
    Ok(())
}

/// The subscriber writes each event in one piece, so no secret is split between two writes.
struct WithoutSecrets(File);

impl Write for WithoutSecrets {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        self.0.write_all(&crate::secrets::hide(event)).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
