//! Runs the tests again after the baseline, with other contents for some watched files.

use anyhow::Result;

use super::baseline::Baseline;
use super::crew::Crew;
use super::runner::Orders;
use super::serving::Serving;
use super::system::FileIndex;
use super::transcript::Transcript;
use crate::exit::Exit;
use crate::schedule::TestName;

impl Baseline {
    /// Runs `tests` in a fresh process, all of them whatever fails. Without `tests`, runs the user's
    /// exact command.
    pub(crate) fn rerun(
        &self,
        crew: &mut Crew,
        tests: Option<&[TestName]>,
        files: &[(FileIndex, Vec<u8>)],
    ) -> Result<Transcript> {
        let serving = Serving { files: files.to_vec(), ..Serving::nothing() };
        let timeout = self.ample_time();
        let transcript = match tests {
            Some(tests) => {
                let orders =
                    Orders { jobs: vec![tests], keep_going: true, may_fork: false, timeout };
                self.runner.some(crew.first(), &serving, &orders)?
            }
            None => self.runner.exact(crew.first(), &serving, Some(timeout))?,
        };
        if transcript.cancelled {
            return Err(Exit::Interrupted.because("interrupted before the first mutant"));
        }
        Ok(transcript)
    }
}
