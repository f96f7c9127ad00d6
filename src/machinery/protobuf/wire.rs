//! Protobuf's wire format: a message is a run of numbered fields.

use super::Problem;

/// How deep to look into an unknown field for anything other than zeros.
const ZERO_DEPTH: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Payload<'a> {
    Varint(u64),
    Delimited(&'a [u8]),
    Fixed(&'a [u8]),
}

impl<'a> Payload<'a> {
    pub(super) fn integer(self) -> Result<i64, Problem> {
        match self {
            Self::Varint(number) => Ok(number.cast_signed()),
            _ => Err(Problem::WrongType),
        }
    }

    pub(super) fn bytes(self) -> Result<&'a [u8], Problem> {
        match self {
            Self::Delimited(bytes) => Ok(bytes),
            _ => Err(Problem::WrongType),
        }
    }

    pub(super) fn text(self) -> Result<&'a str, Problem> {
        str::from_utf8(self.bytes()?).map_err(|_| Problem::NotText)
    }

    /// Go writes every field that is not a pointer, so a newer client sends zeros for the fields
    /// that it does not use, and messages of zeros for structs.
    pub(super) fn is_zero(self) -> bool {
        self.is_zero_within(ZERO_DEPTH)
    }

    fn is_zero_within(self, depth: usize) -> bool {
        match self {
            Self::Varint(number) => number == 0,
            Self::Fixed(bytes) => bytes.iter().all(|byte| *byte == 0),
            Self::Delimited(bytes) => {
                depth > 0
                    && fields(bytes).all(|field| {
                        field.is_ok_and(|(_, payload)| payload.is_zero_within(depth - 1))
                    })
            }
        }
    }
}

/// The fields of a message, with their numbers. It ends at the first error.
pub(super) fn fields(
    mut message: &[u8],
) -> impl Iterator<Item = Result<(u64, Payload<'_>), Problem>> {
    std::iter::from_fn(move || {
        if message.is_empty() {
            return None;
        }
        let field = field(&mut message);
        if field.is_none() {
            message = &[];
        }
        Some(field.ok_or(Problem::Malformed))
    })
}

/// Fields 1 to `N` of a message that has no others.
pub(super) fn leading<const N: usize>(message: &[u8]) -> Result<[Option<Payload<'_>>; N], Problem> {
    let mut known = [None; N];
    for field in fields(message) {
        let (number, payload) = field?;
        match (1..).zip(&mut known).find(|(known, _)| *known == number) {
            Some((_, Some(_))) => return Err(Problem::Repeated),
            Some((_, slot)) => *slot = Some(payload),
            None if payload.is_zero() => {}
            None => return Err(Problem::UnknownField(number)),
        }
    }
    Ok(known)
}

fn field<'a>(input: &mut &'a [u8]) -> Option<(u64, Payload<'a>)> {
    let tag = varint(input)?;
    let payload = match tag & 7 {
        0 => Payload::Varint(varint(input)?),
        1 => Payload::Fixed(input.split_off(..8)?),
        2 => {
            let length = usize::try_from(varint(input)?).ok()?;
            Payload::Delimited(input.split_off(..length)?)
        }
        5 => Payload::Fixed(input.split_off(..4)?),
        _ => return None,
    };
    let number = tag >> 3;
    (number != 0).then_some((number, payload))
}

fn varint(input: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *input.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}
