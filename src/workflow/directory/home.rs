//! Which store a directory uses, and the guard against leaving a record behind in another.

use std::path::{Path, PathBuf};
use std::{fs, io, process};

use config::store::{Choice, Etcd};
use serde::{Deserialize, Serialize};
use store::Store;

use super::{STATE, cannot, unless_absent, write_private};
use crate::Error;
use crate::record::Record;

const FORMAT: u64 = 1;

/// The record is not where this run would look for it.
#[derive(Debug, thiserror::Error)]
pub enum Misplaced {
    #[error(
        "this directory's installation {id} is recorded in {former}, but this run would use \
         {current}, and a record is never moved; set `store:` in capo-boot.yaml as it was, or \
         use a new directory for a new cluster"
    )]
    Elsewhere {
        id: String,
        former: String,
        current: String,
    },
    #[error(
        "this directory was last used with another etcd setting, and may have its record there; \
         set `store:` in capo-boot.yaml as it was or, if that store is gone for good, delete {}",
        note.display()
    )]
    Unreachable { note: PathBuf, source: Box<Error> },
}

#[derive(Clone, PartialEq, Eq)]
enum Medium {
    File,
    Etcd(Etcd),
}

/// `.capo-boot/etcd`: the setting with which the directory was last used.
#[derive(Serialize, Deserialize)]
struct Note {
    version: u64,
    store: Etcd,
}

pub(super) struct Home {
    root: PathBuf,
    medium: Medium,
    noted: Option<Etcd>,
}

impl Home {
    /// `endpoints`, if there are any, replace those of `capo-boot.yaml`.
    pub(super) fn of(root: &Path, endpoints: &[String]) -> Result<Self, Error> {
        let mut home = Self {
            root: root.to_owned(),
            medium: Medium::File,
            noted: None,
        };
        home.noted = home.read_note()?;
        // `down` must work even if the user's files are broken.
        home.medium = match (config::store::choice(root, endpoints)?, &home.noted) {
            (Choice::File, _) => Medium::File,
            (Choice::Etcd(etcd), _) => Medium::Etcd(etcd),
            (Choice::Unknown(_), Some(noted)) => Medium::Etcd(noted.clone()),
            (Choice::Unknown(_), None) if home.has_file()? => Medium::File,
            (Choice::Unknown(error), None) => return Err(error.into()),
        };
        Ok(home)
    }

    pub(super) fn is_shared(&self) -> bool {
        self.medium != Medium::File
    }

    pub(super) fn may_hold_anything(&self) -> Result<bool, Error> {
        Ok(self.is_shared() || self.noted.is_some() || self.has_file()?)
    }

    pub(super) async fn open(&self) -> Result<Store, Error> {
        let store = match &self.medium {
            Medium::File => Store::open(&self.file())?,
            Medium::Etcd(etcd) => Store::etcd(&self.locate(etcd)?, &self.holder()).await?,
        };
        self.check_nothing_is_left_behind(&store).await?;
        Ok(store)
    }

    pub(super) async fn peek(&self) -> Result<Store, Error> {
        let store = self.copy(&self.medium).await?;
        self.check_nothing_is_left_behind(&store).await?;
        Ok(store)
    }

    async fn copy(&self, medium: &Medium) -> Result<Store, Error> {
        Ok(match medium {
            Medium::File => Store::copy_of_file(&self.file())?,
            Medium::Etcd(etcd) => Store::copy_of_etcd(&self.locate(etcd)?).await?,
        })
    }

    /// Going on without the record would build a twin, or leave a cluster that `down` cannot find.
    async fn check_nothing_is_left_behind(&self, store: &Store) -> Result<(), Error> {
        let formers = [Some(Medium::File), self.noted.clone().map(Medium::Etcd)];
        for former in formers.iter().flatten().filter(|it| **it != self.medium) {
            let current = Record::load(store).await?.map(|record| record.id);
            let found = match (self.copy(former).await, former) {
                (Ok(copy), _) => Record::load(&copy).await?.map(|record| record.id),
                (Err(error), Medium::File) => return Err(error),
                // The same etcd, at another address or with new certificates.
                (Err(_), Medium::Etcd(etcd)) if current.is_some() && self.uses(&etcd.prefix) => {
                    continue;
                }
                (Err(error), Medium::Etcd(_)) => {
                    let (note, source) = (self.note(), Box::new(error));
                    return Err(Misplaced::Unreachable { note, source }.into());
                }
            };
            if let Some(id) = found.filter(|id| Some(id) != current.as_ref()) {
                return Err(Error::Misplaced(Misplaced::Elsewhere {
                    id,
                    former: self.describe(former),
                    current: self.describe(&self.medium),
                }));
            }
        }
        Ok(())
    }

    fn uses(&self, prefix: &str) -> bool {
        matches!(&self.medium, Medium::Etcd(etcd) if etcd.prefix == prefix)
    }

    /// Notes which etcd, if any, has the directory's record from now on.
    pub(super) fn remember(&self) -> Result<(), Error> {
        let Medium::Etcd(etcd) = &self.medium else {
            return self.forget();
        };
        let note = Note {
            version: FORMAT,
            store: etcd.clone(),
        };
        write_private(&self.note(), serde_json::json!(note).to_string().as_bytes())
    }

    pub(super) fn forget(&self) -> Result<(), Error> {
        unless_absent(fs::remove_file(self.note())).map_err(cannot("remove", &self.note()))
    }

    fn read_note(&self) -> Result<Option<Etcd>, Error> {
        let read = || match serde_json::from_slice(&fs::read(self.note())?)? {
            Note { version, store } if version == FORMAT => Ok(store),
            _ => Err(io::Error::other("it is from a newer capo-boot")),
        };
        match read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some).map_err(cannot("read", &self.note())),
        }
    }

    fn locate(&self, etcd: &Etcd) -> Result<store::Etcd, config::Error> {
        let read = |name: &Option<PathBuf>| {
            let read =
                |path| fs::read(&path).map_err(|reason| config::Error::Unreadable { path, reason });
            let path = name.as_ref().map(|name| self.root.join(name));
            path.map(read).transpose()
        };
        let identity = read(&etcd.cert_file)?.zip(read(&etcd.key_file)?);
        let identity = identity.map(|(certificate, key)| store::Identity { certificate, key });
        Ok(store::Etcd {
            tls: read(&etcd.ca_file)?.map(|ca| store::Tls { ca, identity }),
            ..address(etcd)
        })
    }

    fn describe(&self, medium: &Medium) -> String {
        match medium {
            Medium::File => self.file().display().to_string(),
            Medium::Etcd(etcd) => address(etcd).to_string(),
        }
    }

    fn holder(&self) -> String {
        let host = hostname::get().unwrap_or("a host".into());
        let place = self.root.canonicalize().unwrap_or(self.root.clone());
        let (pid, host, place) = (process::id(), host.display(), place.display());
        format!("process {pid} on {host}, in {place}")
    }

    fn has_file(&self) -> Result<bool, Error> {
        let path = self.file();
        path.try_exists().map_err(cannot("read", &path))
    }

    fn file(&self) -> PathBuf {
        self.root.join(STATE).join("store")
    }

    fn note(&self) -> PathBuf {
        self.root.join(STATE).join("etcd")
    }
}

fn address(etcd: &Etcd) -> store::Etcd {
    store::Etcd {
        endpoints: etcd.endpoints.clone(),
        prefix: etcd.prefix.clone(),
        tls: None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const FORMAT_1: &str = r#"{
        "version": 1,
        "store": {
            "endpoints": ["https://etcd.example.org:2379"],
            "prefix": "/capo-boot/demo",
            "caFile": "ca.pem",
            "certFile": "client.pem",
            "keyFile": "client-key.pem"
        }
    }"#;

    #[test]
    fn format_1_is_read_whole() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join(".capo-boot")).unwrap();
        fs::write(root.path().join(".capo-boot/etcd"), FORMAT_1).unwrap();
        let sample: Value = serde_json::from_str(FORMAT_1).unwrap();
        let home = Home::of(root.path(), &[]).unwrap();
        assert_eq!(json!(home.noted), sample["store"]);
    }
}
