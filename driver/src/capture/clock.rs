//! Tells whether two captures may agree on a time only because they were taken in the same second.

use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use regex::bytes::{Captures, Regex};

use super::collected::{Collected, Response};
use super::volatile::VOLATILE_HEADERS;

/// Runs that start this far apart get different times in seconds.
const APART: Duration = Duration::from_millis(1100);
const DAY: i64 = 24 * 60 * 60;
/// Time zones, and lifetimes of more than a day, are whole multiples of this many seconds.
const QUARTER_HOUR: i64 = 15 * 60;

/// The ways to write a time: as a date and a time of day, as only the latter, in seconds since 1970,
/// and hidden in a JSON Web Token.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?-u)(?<year>20\d\d)[-/]?(?<month>\d\d)[-/]?(?<day>\d\d)[T _-]?(?<h>\d\d):?(?<m>\d\d):?(?<s>\d\d)",
        r"|(?:(?<other_year>\d{4}),? )?\d\d:(?<minute>\d\d):(?<second>\d\d)",
        r"|(?<epoch>\d{10})\d*|eyJ[\w-]+\.eyJ",
    ))
    .expect("the pattern is valid")
});

/// How long to wait before a capture that replaces `second`. None if `second` will do: it began a
/// second apart from `first`, or no response has anything that could be read from the clock.
pub(crate) fn wait_for_other_times(first: &Collected, second: &Collected) -> Option<Duration> {
    let (began, other) = (first.began?, second.began?);
    let gap = other.duration_since(began).unwrap_or_else(|before| before.duration());
    let seconds =
        |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
    let has_time = |response: &Response| {
        let is_compared = |name: &str| !VOLATILE_HEADERS.contains(&&*name.to_ascii_lowercase());
        let headers = response.headers.iter().filter(|(name, _)| is_compared(name));
        let texts = [&response.body[..], response.request.url.as_bytes()];
        let mut texts = texts.into_iter().chain(headers.map(|(_, value)| value.as_bytes()));
        // A mock may have read the clock at any time since its module was loaded.
        let now = seconds(began) - 1..=seconds(response.asked_at) + 1;
        texts.any(|text| may_follow_clock(text, &now))
    };
    (gap < APART && first.responses.iter().any(has_time))
        .then(|| APART.saturating_sub(began.elapsed().unwrap_or_default()))
}

/// Whether `text` has a time within two days of `now`, or a round span from it, as an expiry is.
fn may_follow_clock(text: &[u8], now: &RangeInclusive<i64>) -> bool {
    let (start, length) = (*now.start(), now.end() - now.start());
    let is_in_step = |time: i64| (time - start).rem_euclid(QUARTER_HOUR) <= length;
    let this_year = Timestamp::from_second(start).map(|now| TimeZone::UTC.to_datetime(now).year());
    TIME.captures_iter(text).any(|found| {
        let number = |name| number(&found, name);
        if let Some((minute, second)) = number("minute").zip(number("second")) {
            return is_in_step(minute * 60 + second)
                || this_year
                    .as_ref()
                    .is_ok_and(|year| number("other_year") == Some((*year).into()));
        }
        match number("epoch").or_else(|| seconds_of_date(&found)) {
            Some(time) if (time - start).abs() < 2 * DAY => true,
            Some(time) => time > start - 2 * 366 * DAY && is_in_step(time),
            None => found[0].starts_with(b"eyJ"),
        }
    })
}

fn number(found: &Captures, name: &str) -> Option<i64> {
    std::str::from_utf8(found.name(name)?.as_bytes()).ok()?.parse().ok()
}

fn seconds_of_date(found: &Captures) -> Option<i64> {
    let [month, day, hour, minute, second] =
        ["month", "day", "h", "m", "s"].map(|name| number(found, name).map(|part| part as i8));
    let year = number(found, "year")? as i16;
    let time = DateTime::new(year, month?, day?, hour?, minute?, second?, 0).ok()?;
    Some(TimeZone::UTC.to_timestamp(time).ok()?.as_second())
}

#[cfg(test)]
mod tests {
    use super::may_follow_clock;

    #[test]
    fn the_present_and_round_spans_from_it_may_follow_the_clock_and_old_times_do_not() {
        // 2027-01-15T08:00:00Z, and the next two seconds.
        let now = 1_800_000_000..=1_800_000_002;
        for text in [
            r#"{"at": 1800000001}"#,
            "1800000090000",
            "1831536001",
            "2027-01-15T13:30:01+05:30",
            "2027-02-14 08:00:02",
            "20270115T080047Z",
            "Fri, 15 Jan 2027 08:01:30 GMT",
            "09:00:01",
            "eyJhbGciOiJub25lIn0.eyJpYXQiOjF9.",
        ] {
            assert!(may_follow_clock(text.as_bytes(), &now), "{text}");
        }
        for text in ["2013-09-30T13:45:01Z", "2027-06-01T10:07:33Z", "1380548701", "13:46:02", "7"]
        {
            assert!(!may_follow_clock(text.as_bytes(), &now), "{text}");
        }
    }
}
