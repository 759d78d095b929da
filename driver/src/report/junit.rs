//! The findings as JUnit XML: a suite for each kind, and a failed case for each finding.

use std::collections::HashMap;
use std::io::{self, Write};

use anyhow::Result;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::Results;
use super::wording::{self, one_line};
use crate::finding::{Finding, Kind};

struct Suite<'a> {
    name: String,
    cases: Vec<Case<'a>>,
}

struct Case<'a> {
    name: String,
    outcome: Outcome<'a>,
}

enum Outcome<'a> {
    Passed,
    Failed(&'a Finding),
    Unfinished(String),
}

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let outcome = results.partial().map_or(Outcome::Passed, Outcome::Unfinished);
    let cases = vec![Case { name: "the run is complete".into(), outcome }];
    let mut suites = vec![Suite { name: "httpmut.run".into(), cases }];
    suites.extend(Kind::ALL.iter().map(|kind| suite(results, *kind)));
    suites.retain(|suite| !suite.cases.is_empty());

    let mut xml = Writer::new_with_indent(&mut *out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let totals = tally("httpmut", suites.iter().flat_map(|suite| &suite.cases));
    xml.create_element("testsuites").with_attributes(pairs(&totals)).write_inner_content(
        |xml| {
            let mut score = Some(legal(&one_line(&wording::headline(results))));
            suites.iter().try_for_each(|suite| write_suite(xml, suite, score.take()))
        },
    )?;
    Ok(writeln!(out)?)
}

fn suite<'a>(results: &'a Results, kind: Kind) -> Suite<'a> {
    // CI servers keep only one of several cases with the same name.
    let mut seen = HashMap::<_, usize>::new();
    let case = |finding: &'a Finding| {
        let name = match &finding.test {
            Some(test) => format!("{test} {}", finding.field).trim_end().to_owned(),
            None => wording::topic(finding).to_owned(),
        };
        let number = *seen.entry(name.clone()).and_modify(|it| *it += 1).or_insert(1);
        let name = if number > 1 { format!("{name} ({number})") } else { name };
        Case { name, outcome: Outcome::Failed(finding) }
    };
    let mut cases: Vec<_> =
        results.findings.iter().filter(|it| it.kind == kind).map(case).collect();
    if cases.is_empty() && results.is_conclusive() {
        cases.push(Case { name: "no findings".into(), outcome: Outcome::Passed });
    }
    Suite { name: format!("httpmut.{}", kind.name()), cases }
}

fn tally<'a>(name: &str, cases: impl Iterator<Item = &'a Case<'a>>) -> [(&'static str, String); 4] {
    let (mut tests, mut failures, mut errors) = (0, 0, 0);
    for case in cases {
        tests += 1;
        failures += usize::from(matches!(case.outcome, Outcome::Failed(_)));
        errors += usize::from(matches!(case.outcome, Outcome::Unfinished(_)));
    }
    [
        ("name", name.to_owned()),
        ("tests", tests.to_string()),
        ("failures", failures.to_string()),
        ("errors", errors.to_string()),
    ]
}

fn pairs<'a>(all: &'a [(&'a str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    all.iter().map(|(name, value)| (*name, value.as_str()))
}

fn write_suite<W: Write>(
    xml: &mut Writer<W>,
    suite: &Suite,
    note: Option<String>,
) -> io::Result<()> {
    let totals = tally(&suite.name, suite.cases.iter());
    let element = xml.create_element("testsuite").with_attributes(pairs(&totals));
    element.write_inner_content(|xml| {
        suite.cases.iter().try_for_each(|case| write_case(xml, &suite.name, case))?;
        if let Some(note) = note {
            xml.create_element("system-out").write_text_content(BytesText::new(&note))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn write_case<W: Write>(xml: &mut Writer<W>, suite: &str, case: &Case) -> io::Result<()> {
    let line = |text: &str| legal(&one_line(text));
    let names = [("classname", suite.to_owned()), ("name", line(&case.name))];
    let element = xml.create_element("testcase").with_attributes(pairs(&names));
    match &case.outcome {
        Outcome::Passed => element.write_empty(),
        Outcome::Unfinished(why) => element.write_inner_content(|xml| {
            xml.create_element("error")
                .with_attribute(("message", &*line(why)))
                .write_empty()
                .map(drop)
        }),
        Outcome::Failed(finding) => {
            let place = [("file", line(&finding.file)), ("line", finding.line.to_string())];
            let about = [("type", finding.kind.name().into()), ("message", line(&finding.message))];
            let details = legal(&wording::details(finding));
            element.with_attributes(pairs(&place)).write_inner_content(|xml| {
                let failure = xml.create_element("failure").with_attributes(pairs(&about));
                failure.write_text_content(BytesText::new(&details)).map(drop)
            })
        }
    }
    .map(drop)
}

/// Beside the controls, XML has no way to write these two.
fn legal(text: &str) -> String {
    text.replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
