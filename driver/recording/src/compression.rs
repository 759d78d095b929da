//! The compressions that HTTP bodies, and recordings on disk, come in.

use std::io::{self, Read, Write};

use flate2::bufread;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    Gzip,
    Zlib,
    /// Without zlib's wrapper, as some servers send it.
    Deflate,
    Brotli,
    Zstd,
}

impl Compression {
    /// What a Content-Encoding, in lower case, should mean.
    pub fn named(coding: &str) -> Option<Self> {
        Some(match coding {
            "gzip" | "x-gzip" => Self::Gzip,
            "deflate" => Self::Zlib,
            "br" => Self::Brotli,
            "zstd" => Self::Zstd,
            _ => return None,
        })
    }

    pub fn reader(self, stored: &[u8]) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Gzip => Box::new(bufread::MultiGzDecoder::new(stored)),
            Self::Zlib => Box::new(bufread::ZlibDecoder::new(stored)),
            Self::Deflate => Box::new(bufread::DeflateDecoder::new(stored)),
            Self::Brotli => Box::new(brotli::Decompressor::new(stored, 1 << 16)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(stored)?),
        })
    }

    /// At the fastest level: each result is read once.
    pub(super) fn compress(self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let (fast, mut out) = (flate2::Compression::fast(), Vec::new());
        match self {
            Self::Gzip => _ = bufread::GzEncoder::new(bytes, fast).read_to_end(&mut out)?,
            Self::Zlib => _ = bufread::ZlibEncoder::new(bytes, fast).read_to_end(&mut out)?,
            Self::Deflate => _ = bufread::DeflateEncoder::new(bytes, fast).read_to_end(&mut out)?,
            Self::Brotli => {
                brotli::CompressorWriter::new(&mut out, 1 << 16, 1, 20).write_all(bytes)?
            }
            Self::Zstd => out = zstd::bulk::compress(bytes, 1)?,
        }
        Ok(out)
    }
}
