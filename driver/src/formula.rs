//! Keeps a spreadsheet from running a cell of a CSV file.

use std::borrow::Cow;

/// A spreadsheet runs what starts like a formula, but shows it as text after an apostrophe.
pub(crate) fn disarmed(cell: Cow<'_, str>) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['\t', '\n', '\r'])
        || cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{cell}").into() } else { cell }
}
