//! The HTML report, in Chromium. The steps and their assertions are in `browser.cjs`.

use crate::project::toolchain;
use crate::readers::node;
use crate::suite::{self, Reports, SECRET};

pub fn browse(reports: &Reports, task: &str) {
    if toolchain(["chromium"]) {
        node("browser.cjs", task, "report.html", &reports.saved_page);
    }
}

#[test]
fn a_run_saves_the_page_that_report_prints() {
    let reports = suite::large();
    assert_eq!(reports.saved_page, reports.text("html"));
    assert!(reports.saved_page.len() < 100_000, "{}", reports.saved_page.len());
}

#[test]
fn the_packed_data_has_no_credential() {
    let Some(reports) = suite::small() else { return };
    let data = reports.unpacked_page();
    assert!(data.contains("Countess") && data.contains("access_token"));
    assert!(!data.to_lowercase().contains(SECRET));
}

#[test]
fn the_page_can_be_searched_filtered_and_walked_offline_with_hostile_text_in_it() {
    suite::small().into_iter().for_each(|reports| browse(reports, "small"));
}

#[test]
fn the_page_of_a_large_run_keeps_the_elements_that_matter() {
    browse(suite::large(), "large");
}
