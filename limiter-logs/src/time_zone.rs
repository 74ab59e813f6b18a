//! A time zone, as a user names it.

use jiff::{Timestamp, tz};
use limiter_core::Time;
use std::{fmt, hash::Hash, hash::Hasher, str::FromStr};

/// An IANA zone such as `Europe/Berlin`, or a fixed offset such as `+02:00`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimeZone {
    name: String,
    pub(crate) rules: tz::TimeZone,
}

/// Text that names no time zone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownTimeZone(String);

impl TimeZone {
    /// The date and clock time here at a dated log's `time`, as `2027-01-14 09:30:00`.
    pub fn date_and_time(&self, time: Time) -> String {
        self.format(time, "%Y-%m-%d %H:%M:%S")
    }

    /// The same, in a `strftime` pattern.
    pub fn format(&self, time: Time, pattern: &str) -> String {
        instant(time).to_zoned_datetime(self.rules.clone()).strftime(pattern).to_string()
    }

    /// Whether the clocks here show the same at another time too, as on the night that they go back.
    pub fn is_ambiguous(&self, time: Time) -> bool {
        self.rules.to_ambiguous_timestamp(self.rules.to_datetime(instant(time))).is_ambiguous()
    }

    /// How many seconds the clocks here are ahead of UTC at a dated log's `time`.
    pub fn offset_seconds(&self, time: Time) -> i32 {
        self.rules.to_offset(instant(time)).seconds()
    }
}

fn instant(time: Time) -> Timestamp {
    Timestamp::from_nanosecond(time.nanos().into()).unwrap_or(Timestamp::MAX)
}

/// UTC.
impl Default for TimeZone {
    fn default() -> Self {
        Self { name: "UTC".into(), rules: tz::TimeZone::UTC }
    }
}

impl Hash for TimeZone {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl FromStr for TimeZone {
    type Err = UnknownTimeZone;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let offset = text.strip_prefix("UTC").filter(|rest| rest.starts_with(['+', '-']));
        let rules = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(offset.unwrap_or(text));
        let rules = rules.map_err(|_| unknown(text))?;
        Ok(Self { name: rules.iana_name().unwrap_or(text).into(), rules })
    }
}

fn unknown(text: &str) -> UnknownTimeZone {
    let names: Vec<String> = tz::db().available().map(|name| name.to_string()).collect();
    let is_city = |name: &&str| name.rsplit('/').next().is_some_and(|city| city.eq_ignore_ascii_case(text));
    let names = || names.iter().map(String::as_str);
    let advice = match names().find(is_city).or_else(|| crate::words::nearest(text, names())) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "write a name such as `Europe/Berlin`, or an offset such as `+02:00`".into(),
    };
    UnknownTimeZone(format!("{} is not a time zone; {advice}", crate::quote(text)))
}
