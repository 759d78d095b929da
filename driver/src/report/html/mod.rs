//! The report as one page that works offline.
//!
//! The page opens on an index of causes, findings and fields. Each endpoint and each of the client's
//! files is packed apart, and unpacked only when it is opened. The page's own code is in `page`.

mod atlas;
mod catalog;
mod code;
mod detail;
mod index;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use super::{Format, Results, text};
use crate::exit::Exit;
use crate::journal::PAGE_FILE;
use crate::whole_file;
use atlas::Atlas;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// One module, in which each file may use what those before it export.
const SCRIPTS: [&str; 16] = [
    include_str!("page/elements.mjs"),
    include_str!("page/address.mjs"),
    include_str!("page/list.mjs"),
    include_str!("page/summary.mjs"),
    include_str!("page/finding.mjs"),
    include_str!("page/cause.mjs"),
    include_str!("page/code.mjs"),
    include_str!("page/survivor.mjs"),
    include_str!("page/tree.mjs"),
    include_str!("page/branches.mjs"),
    include_str!("page/panel.mjs"),
    include_str!("page/endpoint.mjs"),
    include_str!("page/search.mjs"),
    include_str!("page/catalog.mjs"),
    include_str!("page/keys.mjs"),
    include_str!("page/page.mjs"),
];

/// Puts the report into an output folder, and gives its path.
pub(crate) fn save(results: &Results, folder: &Path) -> Result<PathBuf> {
    let path = folder.join(PAGE_FILE);
    let page = |out: &mut dyn Write| Format::Html.write(results, &mut BufWriter::new(out));
    whole_file::write_with(&path, page).map_err(|error| {
        Exit::Usage.because(format!(
            "cannot write {}: {error}. The verdicts are kept; `report --format html` prints it.",
            path.display()
        ))
    })?;
    Ok(path)
}

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    // For viewers that run no scripts, as some CI servers don't.
    let mut summary = Vec::new();
    text::write(results, &mut summary)?;
    let summary = quick_xml::escape::escape(String::from_utf8_lossy(&summary));
    out.write_all(
        PAGE.replace("/* style */", STYLE).replace("<!-- summary -->", &summary).as_bytes(),
    )?;

    let atlas = Atlas::of(results);
    pack("index", &index::of(&atlas), out)?;
    pack("catalog", &catalog::of(&atlas), out)?;
    for (number, file) in code::details(&atlas).iter().enumerate() {
        pack(&format!("file-{number}"), file, out)?;
    }
    for endpoint in 0..atlas.endpoints.len() {
        pack(&format!("endpoint-{endpoint}"), &detail::of(&atlas, endpoint), out)?;
    }
    writeln!(out, r#"<script type="module">"#)?;
    for line in SCRIPTS.iter().flat_map(|it| it.lines()).filter(|it| !it.starts_with("import ")) {
        writeln!(out, "{line}")?;
    }
    Ok(writeln!(out, "</script>\n</body>\n</html>")?)
}

/// As base64, no text of a recording can end the element or be taken for markup.
fn pack(id: &str, data: &impl Serialize, out: &mut dyn Write) -> Result<()> {
    write!(out, r#"<script type="application/gzip" id="{id}">"#)?;
    let mut gzip = GzEncoder::new(EncoderWriter::new(out, &BASE64_STANDARD), Compression::new(5));
    gzip.write_all(&serde_json::to_vec(data)?)?;
    Ok(writeln!(gzip.finish()?.finish()?, "</script>")?)
}
