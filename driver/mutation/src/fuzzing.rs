//! Checks that must pass for any input. The fuzzer in `tests/fuzz` looks for input that fails them.

use std::path::Path;
use std::sync::LazyLock;

use httpmut_recording::{Recording, Served, Skipped};

use super::{Choices, RecordingTarget, Rules};

/// Reading `bytes` must not panic. If they are a recording, then its mutants, its control and its
/// copy with a broken request must all be recordings with the same number of exchanges.
pub fn check_recording(bytes: &[u8]) {
    static RULES: LazyLock<Rules> = LazyLock::new(|| {
        Rules::new(Choices { operators: vec!["all".into()], ..Choices::default() }, &[]).unwrap()
    });
    let Ok(recording) = read(bytes) else { return };
    let target = RecordingTarget::new(recording, &RULES);
    let original = target.recording();
    let loads = |served: Vec<Served>, what: &dyn std::fmt::Debug| {
        // A bare body is not loaded by a recorder, and may be truncated on purpose.
        let Some(main) = served.iter().find(|served| served.file == 0 && !original.is_bare())
        else {
            return;
        };
        let again = read(&main.bytes).map(|again| again.exchanges().len());
        let text = String::from_utf8_lossy(&main.bytes);
        assert_eq!(again, Ok(original.exchanges().len()), "{what:?} gave:\n{text}");
    };
    loads(original.control().unwrap(), &"the control");
    if let Some(broken) = original.break_requests(&[0]).unwrap() {
        loads(broken, &"the broken request");
    }
    // About a dozen mutants are tried, to keep the fuzzer fast.
    let stride = target.mutants().len() / 12 + 1;
    for &mutant in target.mutants().iter().skip(bytes.len() % stride).step_by(stride) {
        let row = target.describe(mutant);
        assert!(row.removed || row.before.get() != row.after.get(), "{row:?}");
        loads(target.apply(&[mutant]).unwrap(), &row);
    }
}

fn read(bytes: &[u8]) -> Result<Recording, Skipped> {
    let main = Path::new("recording");
    httpmut_recording::read(
        main,
        &|path| Ok(if path == main { bytes } else { b"[1]" }.to_vec()),
        &Default::default(),
    )
}
