//! The report as one JSON object.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::Results;
use crate::mask;
use crate::model::{ApiAspect, ApiUse, Fate};

const FORMAT: u32 = 1;

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let Results { verdicts, score, manifest, .. } = results;
    let index = verdicts.index;
    let fields = results.uses.fields.decided().map(|(field, state)| {
        let name = index.field_name(field);
        json!({ "endpoint": mask::text(name.endpoint), "part": name.part, "path": mask::text(&name.path), "status": super::fields::word(state) })
    });
    let skipped = manifest.skipped.iter().map(
        |it| json!({ "file": it.path.to_string_lossy(), "reason": mask::message(&it.reason) }),
    );
    let uses = results.uses.all.iter().filter(|used| used.is_counted()).map(|used| {
        let mut shown = json!({
            "file": used.at.as_ref().map(|at| &at.file),
            "line": used.at.as_ref().map(|at| at.line),
            "endpoint": used.fields.first().filter(|_| used.at.is_none() && used.key.is_some()).map(|field| mask::text(index.field_name(*field).endpoint)),
            "part": used.part,
            "key": used.key.as_deref().map(mask::text),
            "state": used.state,
            "tests": Vec::from_iter(used.tests.iter().map(|test| mask::text(test))),
        });
        if let Some(ApiUse { route, aspect: ApiAspect::Field { path, .. }, .. }) = &used.api {
            (shown["status"], shown["path"]) = (route.status.into(), mask::text(path).into());
        }
        shown
    });
    let report = json!({
        "format": FORMAT,
        "complete": verdicts.finished,
        "partial": results.partial(),
        "progress": results.extent(),
        "checked": results.uses.checked(),
        "api": results.uses.checked_of_api(),
        "routes": super::routes::rows(results),
        "score": score.percent(),
        "source": results.source,
        "faults": {
            "caught": score.faults(Fate::Caught),
            "missed": score.faults(Fate::Missed),
            "undecided": score.faults(Fate::Undecided),
        },
        "reasons": score.reasons,
        "counts": score.counts,
        "probes": verdicts.probes,
        "audit": { "sampled": verdicts.audited, "missed": verdicts.audit_misses },
        "remarks": results.remarks(),
        "skipped": skipped.collect::<Vec<_>>(),
        "fields": fields.collect::<Vec<_>>(),
        "links": super::links::all(results),
        "uses": uses.collect::<Vec<_>>(),
        "causes": results.causes,
        "findings": results.findings,
    });
    writeln!(out, "{report:#}")?;
    Ok(())
}
