//! Tells from the facts of a failure whose doing it was: the test's, or the client's.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;

use super::process_results::{FailureDetail, TestRun};
use super::reason;
use crate::language::{
    self, Frame, LANGUAGES, Thrown, ThrownBy, inside_working_folder, is_test_file, own_files,
};
use crate::mask;
use crate::model::{Answer, AnswerKind, CodeLine, Reason, test_file};

/// A journal has an answer for every kill, so each keeps only so many characters and lines.
const MESSAGE_LIMIT: usize = 200;
const MOST_LINES: usize = 5;

/// The test's answer, and whether the client crashed.
pub(super) fn of(test: &TestRun) -> (Answer, bool) {
    let (mut answer, mut is_crash) = (Answer::default(), false);
    let Some(failure) = &test.failure else { return (answer, is_crash) };
    if let Some(thrown) = thrown(failure) {
        let is_test =
            |at: &CodeLine| is_test_file(&at.file) || test_file(&test.name) == Some(&at.file);
        let mut own = Vec::from_iter(
            thrown.frames.iter().filter_map(|frame| Some((frame, own_line(frame)?))),
        );
        // A test that awaits the client's work is on the stack even where the client no longer is.
        own.retain(|(frame, at)| !(frame.awaits && is_test(at)));
        let is_tests_own = own.first().is_some_and(|(_, at)| is_test(at));
        let is_in_library = thrown.frames.first().is_some_and(|frame| own_line(frame).is_none());
        answer.kind = match thrown.by {
            _ if is_tests_own => AnswerKind::Objected,
            _ if matches!(reason::of(test), Reason::ReplayMismatch | Reason::NetworkBlocked) => {
                AnswerKind::Objected
            }
            Some(ThrownBy::Assertion) if is_in_library || own.is_empty() => AnswerKind::Objected,
            Some(ThrownBy::StatusCheck | ThrownBy::Return) => AnswerKind::Refused,
            Some(ThrownBy::Assertion | ThrownBy::Statement) if !is_in_library => {
                AnswerKind::Refused
            }
            _ => AnswerKind::Crashed,
        };
        let is_accessor = |at: &CodeLine| {
            language::all(|it| it.signs.accessors).any(|name| at.function.ends_with(name))
        };
        let is_tests_access = !is_in_library
            && !own.is_empty()
            && own.iter().map(|(_, at)| at).take_while(|at| !is_test(at)).all(is_accessor);
        // No fault of a program gives a plain error, so a library has raised it on purpose.
        let is_plain_refusal = is_in_library && matches!(&*thrown.kind, "Error" | "Exception");
        is_crash = answer.kind == AnswerKind::Crashed
            && !is_plain_refusal
            && !is_artefact(failure, &thrown)
            && !is_tests_access;
        if thrown.displaces_expected {
            answer.kind = AnswerKind::Objected;
        }
        answer.lines =
            own.into_iter().map(|(_, at)| at).filter(|at| !is_test(at)).take(MOST_LINES).collect();
        let message =
            thrown.message.as_deref().or(failure.raised.split_once(": ").map(|(_, rest)| rest));
        // The cut comes last, since a part of a secret is harder to know than the whole.
        let masked = message.map(|message| mask::message(&first_sentence(message)).into_owned());
        answer.message = masked.map(|message| message.chars().take(MESSAGE_LIMIT).collect());
        answer.exception = Some(thrown.kind);
    }
    if failure.has_backed_off {
        (answer.kind, is_crash) = (AnswerKind::Retried, false);
    }
    (answer, is_crash)
}

/// The first line or, where that is only the bracket that opens some JSON, all the lines as one.
fn first_sentence(message: &str) -> String {
    match message.trim_start().lines().next().unwrap_or_default() {
        "[" | "{" => message.split_whitespace().join(" "),
        line => line.to_owned(),
    }
}

/// Whether the error comes from the way in which a response was served.
fn is_artefact(failure: &FailureDetail, thrown: &Thrown) -> bool {
    // The later lines have the errors that were being handled at the time.
    let raised = failure.raised.lines().next().unwrap_or_default();
    thrown.by == Some(ThrownBy::Mock)
        || language::all(|language| language.signs.artefacts).any(|sign| raised.contains(sign))
}

/// The user's lines that led to a failure, the outermost first, and then what was raised.
pub(super) fn traceback(failure: &FailureDetail) -> String {
    let frames = failure.thrown.iter().flat_map(|thrown| thrown.frames.iter().rev());
    let lines = frames.filter_map(own_line).map(|CodeLine { file, line, function }| {
        let code = fs::read_to_string(&*file).unwrap_or_default();
        let text = code.lines().zip(1..).find(|(_, number)| *number == line).unwrap_or_default().0;
        format!("{file}:{line} {function}\n    {}\n", text.trim())
    });
    let lines: String = lines.collect();
    format!(
        "{}{}",
        if lines.is_empty() { format!("{}\n", failure.code) } else { lines },
        failure.raised
    )
}

fn thrown(failure: &FailureDetail) -> Option<Thrown> {
    let printed =
        || LANGUAGES.iter().find_map(|language| (language.printed_exception)(&failure.raised));
    failure.thrown.clone().or_else(printed)
}

/// None for a frame of a library.
fn own_line(frame: &Frame) -> Option<CodeLine> {
    static BY_NAME: LazyLock<HashMap<String, Vec<String>>> =
        LazyLock::new(|| own_files().into_group_map_by(|path| path.rsplit('/').take(1).collect()));
    let path = Path::new(&frame.file);
    let name = path.file_name()?.to_str()?;
    let file = if path.is_absolute() {
        inside_working_folder(path).as_deref().unwrap_or(path).to_str()?.into()
    } else {
        // Of two copies of a file, the one in a build folder has the longer path.
        let twins = BY_NAME.get(name)?.iter().filter(|own| Path::new(own).ends_with(path));
        twins.min_by_key(|own| (own.len(), *own))?.as_str().into()
    };
    Some(CodeLine { file, line: frame.line, function: frame.function.as_str().into() })
}
