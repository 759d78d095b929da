//! The report as one JSON object.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::Results;
use super::score::Fate;
use crate::mask;

const FORMAT: u32 = 1;

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let Results { ledger, score, manifest, .. } = results;
    let census = ledger.census;
    let fields = score.classified().map(|(field, class)| {
        let name = census.field_name(field);
        json!({ "endpoint": mask::text(name.endpoint), "part": name.part, "path": mask::text(&name.path), "status": class })
    });
    let skipped = manifest.skipped.iter().map(
        |it| json!({ "file": it.path.to_string_lossy(), "reason": mask::message(&it.reason) }),
    );
    let report = json!({
        "format": FORMAT,
        "complete": ledger.finished,
        "partial": results.partial(),
        "progress": results.extent(),
        "score": score.percent(),
        "source": results.source,
        "faults": {
            "caught": score.faults(Fate::Caught),
            "missed": score.faults(Fate::Missed),
            "undecided": score.faults(Fate::Undecided),
        },
        "reasons": score.reasons,
        "counts": score.counts,
        "probes": ledger.probes,
        "audit": { "sampled": ledger.audited, "missed": ledger.audit_misses },
        "remarks": results.remarks(),
        "skipped": skipped.collect::<Vec<_>>(),
        "fields": fields.collect::<Vec<_>>(),
        "links": super::links::all(results),
        "findings": results.findings,
    });
    writeln!(out, "{report:#}")?;
    Ok(())
}
