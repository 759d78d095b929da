//! The flag that names the API's specification, and the places where projects keep one.

use std::path::{Path, PathBuf};

use anyhow::Result;
use httpmut_sequence::Specification;
use itertools::iproduct;

use crate::exit::Exit;

const FOLDERS: [&str; 8] = ["", "api", "doc", "docs", "openapi", "spec", "specs", "swagger"];
const NAMES: [&str; 2] = ["openapi", "swagger"];
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

#[derive(clap::Args, Debug)]
pub(crate) struct SpecificationArgs {
    /// A Swagger 2 or OpenAPI 3 specification, which says what else the API may send
    #[arg(long, value_name = "FILE")]
    pub openapi: Option<PathBuf>,
}

impl SpecificationArgs {
    pub(crate) fn load(&self) -> Result<Option<Specification>> {
        let load = |path: &PathBuf| {
            Specification::load(path).map_err(|cause| {
                Exit::Usage.because(format!("--openapi {}: {cause}", path.display()))
            })
        };
        self.openapi.as_ref().map(load).transpose()
    }
}

/// A file under the working folder that has the usual name and place of a specification.
pub(crate) fn usual_specification() -> Option<PathBuf> {
    let path = |(folder, name, extension)| Path::new(folder).join(name).with_extension(extension);
    iproduct!(FOLDERS, NAMES, EXTENSIONS).map(path).find(|path| path.is_file())
}
