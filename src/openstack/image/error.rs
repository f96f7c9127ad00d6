use crate::{Error, Resource};

/// Why Glance does not have the machine image.
#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error(transparent)]
    Cloud(#[from] Error),
    /// Another try would fare the same.
    #[error("cannot use {place}: {problem}")]
    Unusable { place: String, problem: String },
    #[error("cannot read {place}: {cause}")]
    Unavailable { place: String, cause: String },
    #[error("the SHA-256 of {place} is {found}, not {expected}; nothing of it is kept")]
    WrongDigest {
        place: String,
        found: String,
        expected: String,
    },
    #[error(
        "Glance already has the {image}, which {problem}; choose another `name`, or remove \
         `machineImage` to use that image as it is"
    )]
    Namesake { image: Resource, problem: String },
    #[error("Glance has several images named {name}, so CAPO could use none: {ids}")]
    Ambiguous { name: String, ids: String },
    #[error("what Glance stored is not what was sent")]
    Damaged,
    #[error("another upload of the same name is in the way")]
    Overtaken,
}

impl ImageError {
    /// Whether the user's input must change before another try can succeed.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Cloud(error) => error.is_bad_input(),
            Self::Unavailable { .. } | Self::Damaged | Self::Overtaken => false,
            _ => true,
        }
    }

    /// Glance answers 404, 409 or 410 when another run has deleted our copy.
    pub(super) fn may_pass(&self) -> bool {
        match self {
            Self::Cloud(Error::Status { status, .. }) => {
                matches!(status, 401 | 404 | 408..=410 | 429 | 500..)
            }
            other => !other.is_bad_input(),
        }
    }
}
