//! What the text of a reading line tells of how it uses a value.

use std::sync::LazyLock;

use regex::{Regex, regex};

use crate::language::all;

#[derive(Default)]
pub(crate) struct LineTraits {
    /// Whether the line compares two things for equality.
    pub(super) compares: bool,
    /// Whether the line is a condition that only asks whether there is a value.
    pub(crate) is_guard: bool,
    /// The statuses that the line has branches for, unless it only tells a success from the rest.
    statuses: Vec<u16>,
    /// The least status of a range that the line has a branch for, as in `status >= 500`.
    least_status: Option<u16>,
}

impl LineTraits {
    pub(crate) fn of(text: &str) -> Self {
        let text = regex!(r" (#|//) ").split(text).next().unwrap_or_default();
        static STATUSES: LazyLock<Regex> = LazyLock::new(|| {
            let tests = Vec::from_iter(all(|language| language.status_tests)).join("|");
            Regex::new(&format!(r"(?:{tests}) *([1-5]\d\d(?:['\x22]? *, *['\x22]?[1-5]\d\d)*)\b"))
                .expect("it is sound")
        });
        let lists = STATUSES.captures_iter(text).filter_map(|found| found.get(1));
        let codes = lists.flat_map(|list| list.as_str().split(','));
        let mut statuses: Vec<u16> =
            codes.filter_map(|code| code.trim_matches([' ', '"', '\'']).parse().ok()).collect();
        if statuses.contains(&200)
            || all(|language| language.negations).any(|not| text.contains(not))
        {
            statuses.clear();
        }
        let bounds = regex!(r">=? *([3-5]\d\d)\b|\b([3-5]\d\d) *(?:<|\.\.)").captures_iter(text);
        let bounds =
            bounds.filter_map(|found| found.get(1).or(found.get(2))?.as_str().parse().ok());
        let is_condition = regex!(
            r"^[\s}]*((else +)?(if|els?if|unless|while|and|or|not)\b|&&|\|\||!)|(&&|\|\|) *$"
        )
        .is_match(text)
            || regex!(r"^\s*(return|next|break|raise)\b[^.\[]*(\[\])? (if|unless) ").is_match(text)
                && !text.contains(" else ");
        let with_nothing =
            regex!(r#"[!=]==? *(None|null|undefined|["'](string|number|object|boolean)["'])"#)
                .replace_all(text, "");
        Self {
            compares: text.contains("=="),
            is_guard: is_condition && !regex!(r"[!=]=|[<>]").is_match(&with_nothing),
            statuses,
            least_status: bounds.min(),
        }
    }

    pub(super) fn first_status(&self) -> Option<u16> {
        self.statuses.first().copied().or(self.least_status.filter(|least| *least > 400))
    }

    /// Whether a line that reads the status has something to do for this one.
    pub(crate) fn handles(&self, status: u16) -> bool {
        let least = self.least_status.or(self.statuses.is_empty().then_some(400));
        self.statuses.contains(&status) || least.is_some_and(|least| status >= least)
    }
}
