//! The checks, by the names that users see.

use std::fmt;

use serde::{Serialize, Serializer};

macro_rules! checks {
    ($($check:ident => $name:literal,)*) => {
        /// In the order in which their findings are shown.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Check {
            $($check,)*
        }

        impl Check {
            pub const ALL: &[Self] = &[$(Self::$check,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$check => $name,)*
                }
            }
        }
    };
}

checks! {
    Input => "input",
    Schema => "schema",
    Webhook => "webhook",
    Login => "login",
    Installer => "installer",
    Name => "name",
    Clock => "clock",
    Credentials => "credentials",
    Service => "service",
    Role => "role",
    Version => "version",
    Image => "image",
    Flavor => "flavor",
    KeyPair => "key-pair",
    Zone => "zone",
    VolumeType => "volume-type",
    ServerGroup => "server-group",
    Port => "port",
    UserData => "user-data",
    ExternalNetwork => "external-network",
    Subnet => "subnet",
    Cidr => "cidr",
    FloatingIp => "floating-ip",
    LoadBalancer => "load-balancer",
    AllowedCidrs => "allowed-cidrs",
    Quota => "quota",
    JumpHost => "jump-host",
    Mirror => "mirror",
    Downloads => "downloads",
    Git => "git",
}

impl Check {
    /// `up` could not get past the others anyway.
    pub fn is_skippable(self) -> bool {
        !matches!(
            self,
            Self::Input | Self::Schema | Self::Webhook | Self::Login | Self::Installer | Self::Name
        )
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
