use std::sync::Arc;

use secrecy::SecretString;
use url::Url;

use crate::chart::{self, MAX_CHART_BYTES};
use crate::login::Login;
use crate::reference::{Reference, is_path};
use crate::registry::{Registry, Repository};
use crate::{Access, ChartName, Error};

/// A registry that holds `HOST/PATH:TAG` as `PREFIX/PATH:TAG`, and charts under `PREFIX/charts`.
#[derive(Clone, Debug)]
pub struct Mirror {
    registry: Arc<Registry>,
    /// Empty, or ending in a slash.
    prefix: String,
}

impl Mirror {
    /// `url` is `http(s)://HOST[:PORT][/PREFIX]`. Without `login`, Docker's is used.
    pub fn new(
        url: &str,
        login: Option<(String, SecretString)>,
        access: &Access,
    ) -> Result<Self, Error> {
        // The URL is not repeated, since it may hold a password.
        let refuse = |problem: &str| Error::BadSetting {
            setting: "the registry's URL",
            problem: problem.to_owned(),
        };
        let url = Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .filter(|url| url.query().is_none() && url.fragment().is_none())
            .ok_or_else(|| refuse("write https://HOST[:PORT][/PREFIX]"))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(refuse("give the user and the password apart from it"));
        }
        let prefix = match url.path().trim_matches('/') {
            "" => String::new(),
            path if is_path(path) => format!("{path}/"),
            _ => {
                return Err(refuse(
                    "a prefix is lower-case letters and digits, parted by . _ - or /",
                ));
            }
        };
        let login = login.map(|(user, password)| Login::Password(user, password));
        Ok(Self {
            registry: Arc::new(Registry::new(url, login, access.client()?, access)),
            prefix,
        })
    }

    pub async fn has_image(&self, image: &str) -> Result<bool, Error> {
        let place = Reference::parse(image)?.place;
        let repository = self.repository(&place.path, image);
        Ok(repository.manifest(&place.version()).await?.is_some())
    }

    /// The chart's `.tgz`, if a push has put it there.
    pub async fn chart(&self, chart: &ChartName) -> Result<Option<Vec<u8>>, Error> {
        // A range of versions, say, which no push can have named.
        let Ok(place) = chart.place() else {
            return Ok(None);
        };
        let repository = self.repository(&place.path, &chart.name_in_index());
        let manifest = repository.manifest(&place.version()).await?;
        match manifest.as_ref().and_then(chart::content_of) {
            Some(content) => repository
                .small_blob(content, MAX_CHART_BYTES)
                .await
                .map(Some),
            None => Ok(None),
        }
    }

    pub(crate) fn repository(&self, path: &str, subject: &str) -> Repository {
        Repository::new(&self.registry, format!("{}{path}", self.prefix), subject)
    }
}
