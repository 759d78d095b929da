//! Reads the outcome of a probe from what happened in its trial.

use crate::model::{Rung, Trust};
use crate::plan::probe::{Change, Failure, Outcome, Pass};
use crate::plan::waves::{Company, Ran, Trial};

/// How many of the failed tests' messages are searched for suspects.
const MESSAGES: usize = 4;

impl Outcome {
    pub(super) fn of(trial: &Trial, Ran { result, sharers, .. }: &Ran) -> Self {
        let skipped = result.skipped().cloned().collect();
        let failed =
            result.failures().filter_map(|test| Some((test.name.clone(), test.failure()?)));
        let (tests, details): (Vec<_>, Vec<_>) = failed.unzip();
        if let Some(error) = &result.error {
            return Self::Error(error.clone());
        }
        let Some(first) = details.first() else {
            let mut undelivered = result.undelivered.clone();
            undelivered.sort_unstable();
            let side_effects = result.connections + result.target_writes;
            return Self::Passed(Pass {
                unopened: result.unserved.clone(),
                undelivered,
                skipped,
                side_effects,
            });
        };
        let rung = match trial.rung {
            Rung::Warm | Rung::Fresh | Rung::Exact => trial.rung,
            _ if *sharers > 1
                || !matches!(trial.company, Company::AtOnce(_) | Company::AfterControl) =>
            {
                Rung::Shared
            }
            _ if result.was_forked => Rung::Forked,
            _ => Rung::Fresh,
        };
        let bystanders = tests.iter().zip(&details).filter(|(_, failure)| !failure.is_objection);
        Self::Failed(Failure {
            bystanders: bystanders.map(|(test, _)| test.clone()).collect(),
            passed: result.passed().filter(|_| result.outside.is_none()).cloned().collect(),
            skipped,
            reason: first.reason,
            answer: first.answer.clone(),
            is_crash: first.is_crash,
            message: details.iter().take(MESSAGES).map(|detail| &*detail.message).collect(),
            trust: Trust { rung, repeats: 1 },
            is_followed_by_pass: false,
            output: match trial.change {
                Change::Nothing => String::from_utf8_lossy(&result.output).into_owned(),
                _ => String::new(),
            },
            tests,
        })
    }
}
