//! Numbers, shares and lengths of time, as every output shows them.

use limiter_sim::words::grouped;
use limiter_sim::{Basis, Reading, Requirement, Unit};

/// A number rounded to so many significant digits.
pub(crate) fn significant(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

/// A number for reading: whole with its thousands set apart from 100 up, and to three digits below that.
pub(crate) fn readable(number: f64) -> String {
    if number.abs() < 100.0 {
        // The first rounding takes off the error of whatever sum led to it.
        return significant(significant(number, 12), 3).to_string();
    }
    format!("{}{}", if number < 0.0 { "-" } else { "" }, grouped(number.abs().round() as u128))
}

/// Three digits and a suffix: `12.3k`.
pub(crate) fn compact(number: f64) -> String {
    // Rounding can reach the next suffix.
    let rounded = significant(number, 3);
    match [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|&(size, _)| rounded >= size) {
        _ if rounded >= 1e15 => format!("{number:.2e}"),
        Some((size, suffix)) => readable(number / size) + suffix,
        None => readable(number),
    }
}

/// In full, unless that would be too long to take in.
pub(crate) fn amount(number: f64) -> String {
    if number < 1e10 { readable(number) } else { compact(number) }
}

/// A round number, such as a tick or a bound, with no digit lost.
pub(crate) fn exact(number: f64) -> String {
    match significant(number, 12) {
        exact if exact >= 1e6 && (exact == significant(number, 2) || exact >= 1e12) => compact(exact),
        // Adding zero takes the sign off a negative zero.
        exact if exact.fract() == 0.0 => readable(exact + 0.0).replace('-', "−"),
        exact => exact.to_string().replace('-', "−"),
    }
}

/// A plain decimal with its thousands set apart and every digit kept.
pub(crate) fn separated(plain: &str) -> String {
    let start = usize::from(plain.starts_with(['-', '+']));
    let end = plain.find('.').unwrap_or(plain.len());
    let whole = plain[start..end].parse::<u128>();
    whole.map_or_else(|_| plain.into(), |whole| [&plain[..start], &grouped(whole), &plain[end..]].concat())
}

/// As [`readable`], with the digits that it takes to stay on its own side of `bound`.
fn beside(number: f64, bound: f64) -> String {
    let is_faithful = |text: &String| {
        text.replace(',', "").parse().is_ok_and(|shown: f64| shown.partial_cmp(&bound) == number.partial_cmp(&bound))
    };
    let next_decimal = (3.0 - number.abs().log10().floor()).clamp(1.0, 20.0) as usize;
    let finer = (next_decimal..20).map(|decimals| separated(&format!("{number:.decimals$}")));
    std::iter::once(readable(number)).chain(finer).find(is_faithful).unwrap_or_else(|| number.to_string())
}

/// A share from 0 to 1. It is 0% only for none, and 100% only for all.
pub(crate) fn percent(share: f64) -> String {
    format!("{}%", beside(share * 100.0, 100.0))
}

/// A part of a whole as [`percent`] gives it, but never too long for a chart.
pub(crate) fn brief_percent(part: f64, whole: f64) -> String {
    match part / whole {
        _ if part == 0.0 => "0%".into(),
        ..0.001 => "<0.1%".into(),
        share if share > 0.999 && share < 1.0 => ">99.9%".into(),
        share => percent(share),
    }
}

/// A number of seconds, to three digits.
pub(crate) fn duration(seconds: f64) -> String {
    match seconds.abs() {
        size if size > 0.0 && size < 1.0 => format!("{}ms", readable(seconds * 1000.0)),
        _ => format!("{}s", readable(seconds)),
    }
}

/// The same, for a stretch of time that may be long: in the longest unit that it has five of.
pub(crate) fn length(seconds: f64) -> String {
    match [(86_400.0, "d"), (3600.0, "h"), (60.0, "min")].into_iter().find(|&(size, _)| seconds >= 5.0 * size) {
        Some((size, unit)) => readable(seconds / size) + unit,
        None => duration(seconds),
    }
}

/// A count, which may be a mean over seeds. It is whole, and 0 only for none.
pub(crate) fn whole(count: f64) -> String {
    if count > 0.0 && count < 0.5 { "<1".into() } else { amount(count.round()) }
}

/// A plain decimal in a metric's unit. Counts keep every digit, and their means are rounded as by [`whole`].
pub(crate) fn quantity(plain: &str, unit: Unit) -> String {
    match plain.parse::<f64>() {
        Ok(number) if unit == Unit::Seconds => duration(number),
        Ok(mean) if plain.contains('.') && mean < 0.0 => format!("-{}", whole(-mean)),
        Ok(mean) if plain.contains('.') => whole(mean),
        _ => separated(plain),
    }
}

/// `new` less `old`, as a plain decimal. It is exact for the digits that tables hold, however many there are.
pub(crate) fn difference(new: Reading, old: Reading) -> String {
    const BILLION: u32 = 1_000_000_000;
    let parts = |reading: Reading| -> (u128, u32) {
        let plain = reading.to_string();
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        (whole.parse().unwrap_or(0), format!("{fraction:0<9}").parse().unwrap_or(0))
    };
    let (new, old) = (parts(new), parts(old));
    let (sign, high, low) = if new < old { ("-", old, new) } else { ("", new, old) };
    let (whole, billionths) = (high.0 - low.0 - u128::from(high.1 < low.1), (high.1 + BILLION - low.1) % BILLION);
    format!("{sign}{whole}.{billionths:09}").trim_end_matches('0').trim_end_matches('.').into()
}

/// What stands for a metric that has no value: no request had such a wait, or nothing is known to bound it.
pub(crate) fn no_value(unit: Unit) -> &'static str {
    if unit == Unit::Seconds { "none" } else { "no known bound" }
}

/// A value in a requirement's terms, never rounded onto its bound or across it.
pub(crate) fn measured(requirement: &Requirement, value: Option<f64>) -> String {
    let bound = requirement.bound();
    match value {
        None => no_value(requirement.metric.unit).into(),
        Some(seconds) if requirement.basis == Basis::Seconds && bound > 0.0 && bound < 1.0 => {
            format!("{}ms", beside(seconds * 1000.0, bound * 1000.0))
        }
        Some(value) => format!("{}{}", beside(value, bound), requirement.suffix()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_reaches_or_crosses_a_bound() {
        assert_eq!(beside(0.500_04, 0.5), "0.50004");
        assert_eq!(beside(1000.2, 1000.0), "1,000.2");
        assert_eq!(beside(0.123_6, 0.123_8), "0.1236");
        assert_eq!([0.0, 1e-6, 0.999_99, 1.0].map(percent), ["0%", "0.0001%", "99.999%", "100%"]);
    }

    #[test]
    fn a_brief_share_is_never_rounded_to_none_or_all() {
        let shares =
            [0.0, 1.0, 100.0, 1234.0, 99_900.0, 99_999.0, 100_000.0].map(|part| brief_percent(part, 100_000.0));
        assert_eq!(shares, ["0%", "<0.1%", "0.1%", "1.23%", "99.9%", ">99.9%", "100%"]);
        assert_eq!(brief_percent(0.0, 0.0), "0%");
    }

    #[test]
    fn lengths_take_the_unit_that_people_use() {
        let texts = [0.0, 0.2, 1.0, 60.0, 90.0, 1000.0, 21_600.0, 777_600.0].map(length);
        assert_eq!(texts, ["0s", "200ms", "1s", "60s", "90s", "16.7min", "6h", "9d"]);
    }

    #[test]
    fn round_numbers_drop_rounding_noise_and_keep_real_digits() {
        let texts = [0.1 + 0.2, -0.0, -50.0, 100.5, 12_000.0, 2.5e6, 1_000_100.0].map(exact);
        assert_eq!(texts, ["0.3", "0", "−50", "100.5", "12,000", "2.5M", "1,000,100"]);
    }

    #[test]
    fn a_compact_number_takes_the_suffix_that_it_rounds_to() {
        assert_eq!([999.0, 999.7, 12_345.0, 999_400.0, 999_999.0].map(compact), ["999", "1k", "12.3k", "999k", "1M"]);
    }

    #[test]
    fn counts_keep_every_digit() {
        assert_eq!(quantity("-18446744073709551617", Unit::Cost), "-18,446,744,073,709,551,617");
        assert_eq!(quantity("9999.667", Unit::Requests), "10,000");
        assert_eq!(["2.667", "0.1", "-2.4"].map(|mean| quantity(mean, Unit::Keys)), ["3", "<1", "-2"]);
        assert_eq!(quantity("0.02", Unit::Seconds), "20ms");
    }
}
