//! Exact numbers with a unit: what ranges step through and searches refine.

use super::field::Kind;
use super::reader::{Parse, Scope};
use super::tree::{Node, Value};
use crate::error::Result;
use limiter_core::{Rate, Span, split_decimal};
use num_traits::CheckedMul;

pub(crate) use crate::data::ratio::{Ratio, approximate};

/// Reads a plain decimal such as `1_000` or `0.25`.
pub(crate) fn decimal(text: &str) -> Option<Ratio> {
    let text = text.trim();
    let (digits, scale, rest) = split_decimal(text.strip_prefix('+').unwrap_or(text)).ok()?;
    rest.is_empty().then(|| Ratio::new(digits, scale))
}

/// Writes `ratio` as a plain decimal, if one is exact.
pub(crate) fn decimal_text(ratio: Ratio) -> Option<String> {
    let places = (0..30).find(|&places| 10u128.pow(places).is_multiple_of(*ratio.denom()))?;
    let scale = 10u128.pow(places);
    let digits = ratio.numer().checked_mul(&(scale / ratio.denom()))?;
    let (whole, fraction, places) = (digits / scale, digits % scale, places as usize);
    Some(if places == 0 { whole.to_string() } else { format!("{whole}.{fraction:0places$}") })
}

/// The nearest number with three significant digits.
pub(crate) fn three_digits(value: f64) -> Option<Ratio> {
    decimal(&format!("{value:.2e}").parse::<f64>().ok()?.to_string())
}

/// How the numbers of one field are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Measure {
    Whole,
    Number,
    Seconds,
    /// A rate, as so many in this period.
    Per(Span),
}

impl Measure {
    /// The measure of a field of `kind`, or of a variable, that has `sample` among its values.
    pub(crate) fn of(kind: Option<Kind>, sample: &Node) -> Option<Self> {
        let word = sample.word()?;
        let rate = || Rate::written_period(word).map(Self::Per);
        match kind {
            Some(Kind::Whole | Kind::Amount) => Some(Self::Whole),
            Some(Kind::Number) => Some(Self::Number),
            Some(Kind::Span | Kind::SpanAmount) => Some(Self::Seconds),
            Some(Kind::Rate) => Some(rate().unwrap_or(Self::Per(Span::SECOND))),
            Some(_) => None,
            None => match decimal(word) {
                Some(number) => Some(if number.is_integer() { Self::Whole } else { Self::Number }),
                None => rate().ok().or(word.parse::<Span>().ok().map(|_| Self::Seconds)),
            },
        }
    }

    /// The same measure, with fractions allowed.
    pub(crate) fn unrounded(self) -> Self {
        if self == Self::Whole { Self::Number } else { self }
    }

    /// The same measure in the units of result tables, where rates are per second.
    pub(crate) fn plain(self) -> Self {
        if let Self::Per(_) = self { Self::Per(Span::SECOND) } else { self }
    }

    pub(crate) fn read(self, node: &Node) -> Result<Ratio> {
        let scope = Scope::default();
        Ok(match self {
            Self::Whole => u128::from(u64::parse(node, scope)?).into(),
            Self::Number => Ratio::parse(node, scope)?,
            Self::Seconds => Ratio::new(Span::parse(node, scope)?.nanos().into(), Span::SECOND.nanos().into()),
            Self::Per(period) => {
                let rate = Rate::parse(node, scope)?;
                Ratio::new(u128::from(rate.tokens()) * u128::from(period.nanos()), rate.period().nanos().into())
            }
        })
    }

    /// Writes `number` as the user who wrote `sample` would. Whole numbers and nanoseconds are rounded.
    pub(crate) fn write(self, number: Ratio, sample: &Node) -> Option<Node> {
        let value = match self {
            Self::Whole => Value::Number(number.round().to_string()),
            Self::Number => Value::Number(decimal_text(number)?),
            Self::Seconds => {
                let nanos = number.checked_mul(&u128::from(Span::SECOND.nanos()).into())?.round().to_integer();
                Value::Text(Span::from_nanos(nanos.try_into().ok()?).to_string())
            }
            Self::Per(period) if let Some(text) = nginx_rate(number, period, sample) => Value::Text(text),
            Self::Per(period) => Value::Text(match decimal_text(number) {
                Some(count) => format!("{count}/{}", period_text(period)),
                None => {
                    let whole = Rate::new((*number.numer()).try_into().ok()?, period).ok()?;
                    whole.scaled(1, (*number.denom()).try_into().ok()?).ok()?.to_string()
                }
            }),
        };
        Some(Node { value, place: sample.place })
    }
}

/// Whether it is a rate as nginx spells one, such as `10r/s`.
pub(crate) fn is_nginx_rate(node: &Node) -> bool {
    node.word().is_some_and(|word| word.ends_with("r/s") || word.ends_with("r/m"))
}

/// So many in `period`, in the spelling of `sample` if that is nginx's, which has only whole numbers.
fn nginx_rate(number: Ratio, period: Span, sample: &Node) -> Option<String> {
    let in_a_minute = Ratio::new(Span::from_secs(60).nanos().into(), period.nanos().into());
    let count = number.checked_mul(&in_a_minute).filter(|count| is_nginx_rate(sample) && count.is_integer())?;
    Some(match count.to_integer() {
        count if period == Span::SECOND && count % 60 == 0 => format!("{}r/s", count / 60),
        count => format!("{count}r/m"),
    })
}

/// A period as it follows a slash: `s` and not `1s`.
pub(crate) fn period_text(period: Span) -> String {
    let text = period.to_string();
    text.strip_prefix('1').filter(|unit| unit.starts_with(char::is_alphabetic)).map_or(text.clone(), String::from)
}
