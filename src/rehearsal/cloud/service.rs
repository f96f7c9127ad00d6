//! The services: where each lives, and the versions that it announces.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::message::{Reply, Request};
use super::refusal::{Answer, Refusal};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Service {
    #[default]
    Identity,
    Compute,
    Network,
    LoadBalancer,
    Volume,
    Image,
}

impl Service {
    pub(super) const ALL: [Self; 6] = [
        Self::Identity,
        Self::Compute,
        Self::Network,
        Self::LoadBalancer,
        Self::Volume,
        Self::Image,
    ];

    /// The first segment of its paths.
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Compute => "compute",
            Self::Network => "network",
            Self::LoadBalancer => "load-balancer",
            Self::Volume => "volume",
            Self::Image => "image",
        }
    }

    /// The second segment of its paths.
    pub(super) fn version(self) -> &'static str {
        match self {
            Self::Identity | Self::Volume => "v3",
            Self::Compute => "v2.1",
            Self::Network | Self::LoadBalancer => "v2.0",
            Self::Image => "v2",
        }
    }

    /// The major version, and the least and the greatest minor one.
    pub(super) fn microversions(self) -> Option<(u32, u32, u32)> {
        match self {
            Self::Compute => Some((2, 1, 79)),
            Self::Volume => Some((3, 0, 60)),
            _ => None,
        }
    }

    /// The minor version that a header such as `compute 2.53` asks for.
    pub(super) fn negotiate(self, header: Option<&str>) -> Answer<u32> {
        let Some((major, least, greatest)) = self.microversions() else {
            return Ok(0);
        };
        let asked = match header.and_then(|header| header.split_whitespace().last()) {
            None => return Ok(least),
            Some("latest") => return Ok(greatest),
            Some(asked) => asked,
        };
        let parse = |(major, minor): (&str, &str)| major.parse().ok().zip(minor.parse().ok());
        match asked.split_once('.').and_then(parse) {
            Some(version) if ((major, least)..=(major, greatest)).contains(&version) => {
                Ok(version.1)
            }
            Some(_) => Err(Refusal::new(
                406,
                format!(
                    "Version {asked} is not supported by the API. \
                     Minimum is {major}.{least} and maximum is {major}.{greatest}."
                ),
            )),
            None => Err(Refusal::invalid(format!(
                "API Version String {asked} is of invalid format. \
                 Must be of format MajorNum.MinorNum."
            ))),
        }
    }

    /// The present time, as the service writes it.
    pub(super) fn now(self) -> String {
        let format = match self {
            Self::LoadBalancer => "%Y-%m-%dT%H:%M:%S",
            Self::Volume => "%Y-%m-%dT%H:%M:%S%.6f",
            _ => "%Y-%m-%dT%H:%M:%SZ",
        };
        Timestamp::now().strftime(format).to_string()
    }

    /// The answer at the service's root.
    pub(super) fn versions(self, origin: &str) -> Reply {
        let versions = [self.describe(origin)];
        match self {
            Self::Identity => Reply::new(300, json!({"versions": {"values": versions}})),
            Self::Image | Self::Volume => Reply::new(300, json!({"versions": versions})),
            _ => Reply::ok(json!({"versions": versions})),
        }
    }

    /// The answer at the root of its version, for the services that have one.
    pub(super) fn own_version(self, origin: &str, request: &Request) -> Answer<Reply> {
        match self {
            Self::Identity | Self::Compute => {
                Ok(Reply::ok(json!({"version": self.describe(origin)})))
            }
            Self::Volume => Ok(Reply::ok(json!({"versions": [self.describe(origin)]}))),
            _ => Err(request.no_route()),
        }
    }

    fn describe(self, origin: &str) -> Value {
        let (id, status) = match self {
            Self::Identity => ("v3.14", "stable"),
            Self::Compute => ("v2.1", "CURRENT"),
            Self::Network => ("v2.0", "CURRENT"),
            Self::LoadBalancer => ("v2.24", "CURRENT"),
            Self::Volume => ("v3.0", "CURRENT"),
            Self::Image => ("v2.9", "CURRENT"),
        };
        let href = format!("{origin}/{}/{}/", self.prefix(), self.version());
        let links = json!([{"rel": "self", "href": href}]);
        match self.microversions() {
            None => json!({"id": id, "status": status, "links": links}),
            Some((major, least, greatest)) => json!({
                "id": id, "status": status, "links": links,
                "min_version": format!("{major}.{least}"),
                "version": format!("{major}.{greatest}"),
            }),
        }
    }
}
