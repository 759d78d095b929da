//! A response's body: its text, its JSON, and the way back into the file.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;

use super::checksum::Checksums;
use super::edit::{Edit, splice};
use super::framing::Framing;
use super::layer::{self, Layer};
use super::measure::Measure;
use super::slot::{Slot, Style};
use super::syntax::{Tree, Value, strings};

#[derive(Debug, Default)]
pub struct Body {
    /// The index in the recording's files, and that file's text.
    pub(super) file: usize,
    pub(super) source: Arc<Vec<u8>>,
    pub(super) slot: Slot,
    /// Where the main file holds or names the body.
    pub(super) mention: usize,
    /// Outermost first. The first `packing` are the recorder's, the others were on the wire.
    pub(super) layers: Vec<Layer>,
    pub(super) packing: usize,
    /// None where the slot gives the text back cheaply, so that a large download isn't held twice.
    pub(super) decoded: Option<Vec<u8>>,
    pub(super) framing: Framing,
    pub(super) tree: Tree,
    /// The lengths in the main file that were right, and so must stay right.
    pub(super) lengths: Vec<(Slot, Measure)>,
    pub(super) checksums: Vec<Checksums>,
}

impl Body {
    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// The index, in the recording's files, of the one that holds the body.
    pub fn file(&self) -> usize {
        self.file
    }

    /// The body as the client finally sees it.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self.slot.style {
            Style::JsonString if self.decoded.is_none() => strings::unquote(self.text()),
            _ => Cow::Borrowed(self.text()),
        }
    }

    pub fn is_empty(&self) -> bool {
        // Only a short literal can be empty, so a long one is not decoded.
        self.text().len() <= 2 && self.bytes().is_empty()
    }

    /// The text that the spans of [`Self::roots`] refer to.
    pub fn text(&self) -> &[u8] {
        self.decoded.as_deref().unwrap_or_else(|| &self.source[self.slot.span.clone()])
    }

    /// The one JSON value, or one for each line or event.
    pub fn roots(&self) -> impl Iterator<Item = Value<'_>> {
        self.tree.roots(self.text())
    }

    pub fn value(&self, index: u32) -> Value<'_> {
        self.tree.value(self.text(), index)
    }

    /// How many JSON values there are, at any depth.
    pub fn value_count(&self) -> usize {
        self.tree.len()
    }

    /// Whether the recording could hold a body that is not JSON here.
    pub fn can_be_text(&self) -> bool {
        !self.layers.is_empty() || !matches!(self.slot.style, Style::JsonTree | Style::YamlTree)
    }

    /// Adds the edits of each file that make sorted `edits` of the text.
    pub(super) fn rewrite(
        &self,
        edits: &[Edit],
        main: &[u8],
        files: &mut [Vec<Edit>],
    ) -> Result<()> {
        let carried =
            self.layers.is_empty().then(|| self.slot.carry(&self.source, edits)).flatten();
        let is_carried = carried.is_some();
        files[self.file].extend(carried.into_iter().flatten());
        if is_carried && self.lengths.is_empty() && self.checksums.is_empty() {
            return Ok(());
        }
        let text = splice(&self.bytes(), edits)?;
        let mut wire = Cow::Borrowed(&text[..]);
        if !is_carried {
            let (packing, compression) = self.layers.split_at(self.packing);
            wire = layer::pack(text.clone(), compression)?.into();
            files[self.file]
                .push(self.slot.write(&self.source, &layer::pack(wire.to_vec(), packing)?)?);
        }
        for (slot, measure) in &self.lengths {
            let length = measure.of(&text, &wire).unwrap_or(text.len());
            files[0].push(slot.write(main, length.to_string().as_bytes())?);
        }
        for checksums in &self.checksums {
            files[0]
                .push(checksums.slot.write(main, checksums.value_for(&text, &wire).as_bytes())?);
        }
        Ok(())
    }
}
