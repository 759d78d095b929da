//! Has every Ruby process load a part of the agent.

use std::path::Path;

use anyhow::Result;

use crate::language::interface::*;

/// Each part's folder has these. Ruby loads them once, from whichever folder comes first.
pub(super) const FILES: Files = files![
    "_httpmut_common/disk.rb",
    "_httpmut_common/json_text.rb",
    "_httpmut_common/libraries.rb",
    "_httpmut_common/parsers.rb",
    "_httpmut_common/requests.rb",
    "_httpmut_common/running.rb",
    "_httpmut_common/sources.rb",
];

const STAND_INS: &str = "ruby-stand-ins";
/// Ruby itself, and the programs that start it by its path.
const PROGRAMS: [&str; 4] = ["ruby", "bundle", "rake", "rspec"];

/// The `feature` is found on the load path, because `RUBYOPT` can't hold a path with a space.
pub(super) fn load(feature: &str, folder: &Path, invocation: &mut Invocation) -> Result<()> {
    invocation.keep_path("RUBYLIB", folder, &["ruby"]);
    invocation.keep_option("RUBYOPT", &format!("-r{feature}"), &["ruby"]);
    let is_started = |name: &&str| Path::new(&invocation.program).ends_with(name);
    let path = invocation.variable("PATH").map(std::env::split_paths);
    let has_stand_ins = path.into_iter().flatten().any(|entry| entry.ends_with(STAND_INS));
    if !has_stand_ins && !PROGRAMS.iter().any(is_started) {
        let stand_ins = folder.with_file_name(STAND_INS);
        write_stand_ins(&stand_ins, &PROGRAMS)?;
        invocation.prepend("PATH", stand_ins, ":");
    }
    Ok(())
}
