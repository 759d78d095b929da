//! Reads a response that is on its way to the client, so that operators can work on it.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::allowance::Allowance;
use super::captured::Capture;
use super::edit::Edit;
use super::endpoint::Endpoint;
use super::exchange::{Exchange, Header};
use super::framing::{self, Framing};
use super::layer::{self, Layer};
use super::slot::Slot;
use super::syntax::Tree;
use super::syntax::json::Syntax;
use super::{Body, Original, Recording, Shape};

/// A body without its compression.
pub struct Decoded<'a> {
    pub text: Cow<'a, [u8]>,
    layers: Vec<Layer>,
}

impl<'a> Decoded<'a> {
    /// `coding` is the Content-Encoding. A library may have decoded the body already, and then the
    /// body stays as it is.
    pub fn of(body: &'a [u8], coding: &str) -> Self {
        let mut layers = Vec::new();
        match layer::unpack(body, coding, &Allowance::new(), &mut layers) {
            Ok(Some(text)) => Self { text: text.into(), layers },
            _ => Self { text: body.into(), layers: Vec::new() },
        }
    }

    pub fn was_encoded(&self) -> bool {
        !self.layers.is_empty()
    }

    /// Encodes `text` as the body was encoded.
    pub fn encode(&self, text: Vec<u8>) -> Result<Vec<u8>> {
        Ok(layer::pack(text, &self.layers)?)
    }

    /// How the text holds its values, and those. `headers` are the response's.
    pub fn values(&self, headers: &[(String, String)]) -> (Framing, Tree) {
        let media = super::header(headers, "content-type").unwrap_or_default();
        framing::frame(&self.text, Syntax::Strict, media).unwrap_or_default()
    }
}

/// A response of this moment, in the place of one that was captured earlier.
pub struct LiveResponse<'a> {
    /// These three are the earlier response's.
    pub capture: &'a Capture,
    pub endpoint: &'a str,
    pub framing: Framing,
    pub status: u16,
    pub headers: &'a [(String, String)],
    /// As much of the decoded body as has arrived.
    pub body: &'a [u8],
}

impl From<LiveResponse<'_>> for Recording {
    /// The recording has no file, so it can be revised but not rewritten.
    fn from(live: LiveResponse) -> Self {
        let text = Arc::new(live.body.to_vec());
        let header = |(name, value): &(String, String)| Header {
            name: name.clone(),
            value: value.clone(),
            slots: vec![Slot::raw(0..0)],
            removal: Some(Edit::new(0..0, "")),
        };
        let body = Body {
            source: Arc::clone(&text),
            slot: Slot::raw(0..text.len()),
            framing: live.framing,
            tree: live.framing.values(&text),
            ..Body::default()
        };
        let exchange = Exchange {
            endpoint: Endpoint { name: live.endpoint.to_owned(), path: String::new() },
            capture: Some(Box::new(live.capture.clone())),
            status: Some(live.status),
            headers: live.headers.iter().map(header).collect(),
            body: Some(body),
            ..Exchange::default()
        };
        Self {
            shape: Shape::Lines,
            files: vec![Original { path: PathBuf::new(), bytes: Arc::clone(&text) }],
            text,
            exchanges: vec![exchange],
            ..Self::default()
        }
    }
}
