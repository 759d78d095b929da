//! Scores and findings, one file a format.

mod bugs;
mod causes;
mod contract;
mod csv;
mod extent;
mod fields;
mod findings;
mod github;
mod html;
mod json;
mod jsonl;
mod junit;
mod lcov;
mod links;
mod markdown;
mod outline;
mod routes;
mod sample;
mod sarif;
mod source;
mod stryker;
mod text;
mod wording;

use std::io::Write;

use anyhow::Result;

use crate::exit::Exit;
use crate::finding::{self, Cause, Finding};
use crate::journal::{Manifest, Suggestion, Suggestions};
use crate::mask;
use crate::model::{MutantNo, Score, Uses, Verdicts};
use crate::mutation::{Row, Target};

pub(crate) use crate::printable::printable;
pub(crate) use extent::OUT_OF_TIME;
pub(crate) use html::save as save_html;
pub(crate) use wording::counted;

/// A run, as every format sees it.
pub(crate) struct Results<'a> {
    pub manifest: &'a Manifest,
    pub verdicts: &'a Verdicts<'a>,
    pub score: Score,
    /// None for a run without source files.
    pub source: Option<source::SourceScore>,
    pub uses: Uses,
    /// Ranked. A short report leads with the first [`crate::model::LEADING_FINDINGS`].
    pub findings: Vec<Finding>,
    /// Ranked.
    pub causes: Vec<Cause>,
    /// In place of the summary's causes, show the fields of the endpoints whose name has this text.
    pub endpoint: Option<String>,
    /// In place of the summary, show the findings of the cause with this number, from 1.
    pub cause: Option<usize>,
}

impl<'a> Results<'a> {
    pub(crate) fn new(manifest: &'a Manifest, verdicts: &'a Verdicts<'a>) -> Self {
        let score = Score::of(verdicts);
        let uses = Uses::of(verdicts, &score);
        let findings = finding::findings(manifest, verdicts, &uses);
        let causes = finding::causes(verdicts, &uses, &findings);
        Self {
            manifest,
            verdicts,
            source: source::SourceScore::of(verdicts),
            score,
            uses,
            findings,
            causes,
            endpoint: None,
            cause: None,
        }
    }

    /// Gives the findings the assertions that `suggest` has proved, in place of general advice.
    pub(crate) fn with_suggestions(mut self, suggestions: &Suggestions) -> Self {
        for finding in self.findings.iter_mut().filter(|_| !suggestions.0.is_empty()) {
            finding.ties.suggestion = suggestions.0.get(&finding.key()).cloned();
            if let Some(Suggestion::Proved { statements, test, .. }) = &finding.ties.suggestion {
                finding.suggestion =
                    format!("in {}: {}", mask::text(test), statements.join(" and "));
            }
        }
        self
    }

    /// The cause with this number, from 1.
    pub(crate) fn cause_with(&self, number: usize) -> Result<&Cause> {
        number.checked_sub(1).and_then(|position| self.causes.get(position)).ok_or_else(|| {
            let count = self.causes.len();
            Exit::Usage.because(format!("--cause {number}: the run has {count}, numbered from 1."))
        })
    }

    /// The findings of one cause or of all, with the leading cause's first. Each has its cause's number.
    pub(crate) fn findings_by_cause(&self, only: Option<usize>) -> Result<Vec<(usize, &Finding)>> {
        only.map(|number| self.cause_with(number)).transpose()?;
        let mut findings = Vec::new();
        for (number, cause) in (1..).zip(&self.causes) {
            if only.is_none_or(|only| only == number) {
                findings.extend(
                    cause.findings.iter().map(|position| (number, &self.findings[*position])),
                );
            }
        }
        findings.retain(|(_, finding)| !finding.repeats_a_use());
        Ok(findings)
    }

    fn survivors(&self) -> &[source::Survivor] {
        self.source.as_ref().map_or(&[], |it| &it.survivors)
    }

    pub(crate) fn has_recordings(&self) -> bool {
        self.verdicts.index.recordings().next().is_some()
    }

    /// A mutant's row, with its credentials masked.
    pub(crate) fn row(&self, mutant: MutantNo) -> Row {
        let (target, mutant) = self.verdicts.index.locate(mutant);
        match target {
            Target::Recording(recording) => mask::row(recording, mutant),
            Target::Source(_) => mask::source_row(target.describe(mutant)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// The summary
    Text,
    /// One object with the uses, the causes, the findings, the score and the fields
    Json,
    /// One row a mutant
    Jsonl,
    /// One page that works offline
    Html,
    /// A summary for a CI job or a pull request
    Markdown,
    /// Annotations for GitHub Actions
    Github,
    /// The findings, for code scanning
    Sarif,
    /// The findings as failed test cases
    Junit,
    /// The mutants, for Stryker's viewers
    Stryker,
    /// The client's reading lines as coverage, for editors and coverage services
    Lcov,
    /// One row a mutant, for a spreadsheet
    Csv,
    /// For each endpoint, a JSON Schema of what the client needs
    Contract,
}

impl Format {
    pub(crate) fn write(self, results: &Results, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Text => text::write(results, out),
            Self::Json => json::write(results, out),
            Self::Jsonl => jsonl::write(results, out),
            Self::Html => html::write(results, out),
            Self::Markdown => markdown::write(results, out),
            Self::Github => github::write(results, out),
            Self::Sarif => sarif::write(results, out),
            Self::Junit => junit::write(results, out),
            Self::Stryker => stryker::write(results, out),
            Self::Lcov => lcov::write(results, out),
            Self::Csv => csv::write(results, out),
            Self::Contract => contract::write(results, out),
        }?;
        Ok(out.flush()?)
    }
}
