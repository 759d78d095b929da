//! Bytes to exchanges and back.

mod allowance;
pub mod archive;
mod assemble;
mod body;
mod call;
mod captured;
mod checksum;
mod compression;
mod detect;
mod draft;
mod edit;
mod endpoint;
mod envelope;
mod exchange;
mod formats;
mod framing;
mod headers;
mod layer;
mod live;
mod measure;
mod path;
mod position;
mod reader;
mod reading;
mod request;
mod rewrite;
mod scrub;
mod slot;
mod stand_ins;
pub mod syntax;
pub mod url;
mod zipped_har;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use body::Body;
pub use captured::{Asker, CAPTURE_FORMAT, CAPTURE_KEY, Capture, Origin, Owner, VOLATILE_SEGMENT};
pub use checksum::is_checksum_header;
pub use compression::Compression;
pub use edit::{Edit, splice, splice_part};
pub use exchange::{Exchange, Header, header, reason};
pub use formats::Layout;
pub use framing::Framing;
pub use live::{Decoded, LiveResponse};
pub use path::normalised;
pub use position::{Position, Spot};
pub use reader::read;
pub use reading::Reading;
pub use request::Request;
pub use rewrite::{Revision, Served};
pub use syntax::{Kind, Value};

/// The most that a file may hold, and the most that it may decompress to.
pub const MAX_BYTES: usize = 256 << 20;

/// Gives the contents of a file.
pub type Files<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

/// A file as it is on disk.
#[derive(Clone, Debug)]
pub struct Original {
    pub path: PathBuf,
    pub bytes: Arc<Vec<u8>>,
}

/// A file that gives no mutants.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Skipped {
    #[serde(with = "httpmut_base::stored_path")]
    pub path: PathBuf,
    pub reason: String,
}

/// A fixture file that holds one or more exchanges, or just a body.
#[derive(Debug, Default)]
pub struct Recording {
    format: String,
    shape: Shape,
    files: Vec<Original>,
    /// The main file's text, to which every slot refers: without `layers`, and with the aliases
    /// in `spelt_out` replaced, one round after another.
    text: Arc<Vec<u8>>,
    layers: Vec<layer::Layer>,
    spelt_out: Vec<Vec<Edit>>,
    exchanges: Vec<Exchange>,
    missing: Vec<Skipped>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Shape {
    Json,
    Yaml,
    /// Lines of text, with a status and headers among them.
    Lines,
    #[default]
    Bare,
}

impl Recording {
    /// The main file, from the working folder.
    pub fn path(&self) -> &Path {
        &self.files[0].path
    }

    pub fn format(&self) -> &str {
        &self.format
    }

    /// Whether the file is only a body, and so may be mere configuration.
    pub fn is_bare(&self) -> bool {
        self.shape == Shape::Bare
    }

    /// The test, fixture or group whose responses these are, if they were captured. Then no test
    /// opens the file, and its path is inside the output folder.
    pub fn owner(&self) -> Option<&Owner> {
        self.exchanges[0].capture().map(|capture| &capture.owner)
    }

    /// The main file, then the files that it names as bodies.
    pub fn files(&self) -> &[Original] {
        &self.files
    }

    pub fn exchanges(&self) -> &[Exchange] {
        &self.exchanges
    }

    /// The bodies that should have had mutants, but whose file is missing or JSON is broken.
    pub fn missing(&self) -> &[Skipped] {
        &self.missing
    }

    /// Names the endpoints again, by the user's patterns.
    pub fn name_endpoints(&mut self, patterns: &[String]) {
        for exchange in self.exchanges.iter_mut().filter(|_| !patterns.is_empty()) {
            if let Some(request) = &exchange.request {
                exchange.endpoint = endpoint::Endpoint::of(request, exchange.capture(), patterns);
            }
        }
    }

    /// Leaves the mutants of each body file in `taken` to the earlier recording that names it,
    /// and adds its own. Call it on each recording in order of path.
    pub fn claim_body_files(&mut self, taken: &mut rustc_hash::FxHashSet<PathBuf>) {
        for (index, file) in self.files.iter().enumerate().skip(1) {
            if !taken.insert(file.path.clone()) {
                let shares = |exchange: &&mut Exchange| {
                    exchange.body().is_some_and(|body| body.file == index)
                };
                self.exchanges
                    .iter_mut()
                    .filter(shares)
                    .for_each(|exchange| exchange.borrows_body = true);
            }
        }
    }

    /// Leaves the same bodies to earlier recordings as `other` does, which has the same exchanges.
    pub fn borrow_bodies_as(&mut self, other: &Self) {
        for (own, others) in self.exchanges.iter_mut().zip(&other.exchanges) {
            own.borrows_body = others.borrows_body;
        }
    }

    /// Gives the body of the exchange at `index` no places, and so no mutants.
    pub fn leave_out_body(&mut self, index: usize) {
        self.exchanges[index].borrows_body = true;
    }

    /// Whether the file is `[]`: an empty body, but also the empty cassette of some recorders.
    pub fn is_empty_list(&self) -> bool {
        let body =
            self.exchanges[0].body().filter(|body| self.is_bare() && body.value_count() == 1);
        body.is_some_and(|body| body.value(0).is(Kind::Array))
    }

    /// Whether its recorder writes `[]` for an empty cassette.
    pub fn is_list(&self) -> bool {
        self.shape == Shape::Json
            && framing::lines(&self.text).next().is_some_and(|line| self.text[line.start] == b'[')
    }
}
