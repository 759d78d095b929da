//! The headers that hold a checksum of the body, which must stay right when the body changes.

use crc::{CRC_32_ISCSI, CRC_32_ISO_HDLC, CRC_64_NVME, Crc};
use sha2::Digest;

use super::measure::Measure;
use super::slot::Slot;
use super::syntax::strings::to_base64;

/// Gives a checksum as a header spells it.
type Algorithm = fn(&[u8]) -> String;

const ALGORITHMS: [Algorithm; 8] = [
    |body| base64(&md5::Md5::digest(body)),
    |body| base64(&sha1::Sha1::digest(body)),
    |body| base64(&sha2::Sha256::digest(body)),
    |body| base64(&sha2::Sha512::digest(body)),
    |body| base64(&Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(body).to_be_bytes()),
    |body| base64(&Crc::<u32>::new(&CRC_32_ISCSI).checksum(body).to_be_bytes()),
    |body| base64(&Crc::<u64>::new(&CRC_64_NVME).checksum(body).to_be_bytes()),
    |body| Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(body).to_string(),
];

fn base64(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&to_base64(bytes)).into_owned()
}

pub fn is_checksum_header(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let names =
        ["content-md5", "digest", "content-digest", "repr-digest", "x-amz-crc32", "x-goog-hash"];
    names.contains(&&*name) || name.starts_with("x-amz-checksum-")
}

/// One header's value, with the checksums in it that were right.
#[derive(Clone, Debug)]
pub(super) struct Checksums {
    pub(super) slot: Slot,
    value: String,
    /// Each with its recorded spelling.
    right: Vec<(Measure, Algorithm, String)>,
}

impl Checksums {
    /// A checksum is known by being right, so the names that headers give to algorithms don't matter.
    /// `measures` are the forms of the body that it may be of.
    pub(super) fn find(
        (slot, value): (&Slot, &str),
        measures: &[Measure],
        text: &[u8],
        wire: &[u8],
    ) -> Option<Self> {
        let mut right: Vec<(_, _, String)> = Vec::new();
        for &measure in measures {
            let Some(bytes) = measure.bytes(text, wire) else { continue };
            for algorithm in ALGORITHMS {
                let sum = algorithm(&bytes);
                if value.contains(&sum) && right.iter().all(|(.., known)| *known != sum) {
                    right.push((measure, algorithm, sum));
                }
            }
        }
        (!right.is_empty()).then(|| Self { slot: slot.clone(), value: value.to_owned(), right })
    }

    /// The header's value for another body.
    pub(super) fn value_for(&self, text: &[u8], wire: &[u8]) -> String {
        self.right.iter().fold(self.value.clone(), |value, (measure, algorithm, recorded)| {
            value.replace(recorded, &algorithm(&measure.bytes(text, wire).unwrap_or(text.into())))
        })
    }
}
