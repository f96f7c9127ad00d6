use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::manifest::Descriptor;

/// What to keep of an image that is built for several platforms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Platforms {
    /// `os/arch[/variant]`.
    One(String),
    All,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Platform {
    os: String,
    architecture: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
}

impl Platforms {
    pub(crate) fn only(&self) -> Result<Option<Platform>, Error> {
        match self {
            Self::One(text) => Platform::parse(text).map(Some),
            Self::All => Ok(None),
        }
    }
}

impl FromStr for Platforms {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "all" => Ok(Self::All),
            _ => Platform::parse(text).map(|_| Self::One(text.to_owned())),
        }
    }
}

impl Platform {
    fn parse(text: &str) -> Result<Self, Error> {
        let parts: Vec<_> = text.split('/').collect();
        match parts[..] {
            [os, architecture, ref variant @ ..] if variant.len() < 2 && !parts.contains(&"") => {
                Ok(Self {
                    os: os.to_owned(),
                    architecture: architecture.to_owned(),
                    variant: variant.first().map(|&variant| variant.to_owned()),
                })
            }
            _ => Err(Error::BadReference {
                kind: "platform",
                reference: text.to_owned(),
                problem: "write OS/ARCH, OS/ARCH/VARIANT or all",
            }),
        }
    }

    /// The entry of an index that is for this platform.
    pub(crate) fn choose<'a>(
        &self,
        entries: &'a [Descriptor],
        image: &str,
    ) -> Result<&'a Descriptor, Error> {
        let offers = || {
            entries
                .iter()
                .filter_map(|entry| Some((entry, entry.platform.as_ref()?)))
        };
        let mut alike = offers()
            .filter(|(_, offer)| offer.os == self.os && offer.architecture == self.architecture);
        let exact = alike
            .clone()
            .find(|(_, offer)| offer.variant() == self.variant());
        let chosen = exact.or_else(|| alike.next().filter(|_| self.variant.is_none()));
        chosen
            .map(|(entry, _)| entry)
            .ok_or_else(|| Error::NoSuchPlatform {
                image: image.to_owned(),
                platform: self.to_string(),
                // Attestations are listed as unknown/unknown.
                offered: offers()
                    .filter(|(_, offer)| offer.os != "unknown")
                    .map(|(_, offer)| offer.to_string())
                    .collect(),
            })
    }

    /// With containerd's defaults.
    fn variant(&self) -> &str {
        match (self.variant.as_deref(), self.architecture.as_str()) {
            (Some(variant), _) => variant,
            (None, "amd64") => "v1",
            (None, "arm") => "v7",
            (None, "arm64") => "v8",
            (None, _) => "",
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.os, self.architecture)?;
        self.variant
            .iter()
            .try_for_each(|variant| write!(f, "/{variant}"))
    }
}
