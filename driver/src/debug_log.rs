//! The debug log in the output folder, which says why a run chose as it did.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Mutex;

use tracing::Level;
use tracing_subscriber::fmt::time::Uptime;

/// From now on, what the program logs goes to a new file at `path`.
pub(crate) fn start(path: &Path) -> io::Result<()> {
    let subscriber = tracing_subscriber::fmt()
        .with_writer(Mutex::new(File::create(path)?))
        .with_max_level(Level::DEBUG)
        .with_timer(Uptime::default())
        .with_level(false)
        .finish();
    // A program that embeds httpmut may have a subscriber already, which then gets the log.
    tracing::subscriber::set_global_default(subscriber).ok();
    Ok(())
}
