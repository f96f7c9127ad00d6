//! The support archive. Nothing gets into it but through the scrubber.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde_json::Value;

use super::Error;
use crate::inert;
use crate::watch::Scrubber;

pub(super) struct Archive<'a> {
    scrubber: &'a Scrubber,
    files: Vec<(String, String)>,
}

impl<'a> Archive<'a> {
    pub(super) fn new(scrubber: &'a Scrubber) -> Self {
        let files = Vec::new();
        Self { scrubber, files }
    }

    /// Control characters are spelt out, since people `cat` these files.
    pub(super) fn add_text(&mut self, path: &[&str], text: &str) {
        let text = inert::text(&self.scrubber.text(&text.replace("\r\n", "\n")));
        self.files.push((safe(path), text));
    }

    /// An object, or a list of them.
    pub(super) fn add_json(&mut self, path: &[&str], mut value: Value) {
        match &mut value {
            Value::Array(objects) => objects.iter_mut().for_each(|it| self.scrubber.object(it)),
            object => self.scrubber.object(object),
        }
        self.files
            .push((safe(path), inert::json(&format!("{value:#}\n"))));
    }

    pub(super) fn count(&self) -> usize {
        self.files.len()
    }

    /// All or nothing, for its owner alone, and never over another file.
    pub(super) fn write(&self, folder: &str, path: &Path) -> Result<(), Error> {
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(path.with_file_name("."))?;
            self.pack(folder, &mut file)?;
            file.persist_noclobber(path)
                .map(drop)
                .map_err(|it| it.error)
        };
        write().map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::Exists(path.to_owned()),
            _ => Error::Unwritable(path.to_owned(), error),
        })
    }

    fn pack(&self, folder: &str, file: impl Write) -> io::Result<()> {
        let mut tar = tar::Builder::new(GzEncoder::new(file, Compression::default()));
        for (path, text) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            header.set_mode(0o600);
            header.set_mtime(Timestamp::now().as_second().unsigned_abs());
            let path = format!("{}/{path}", safe(&[folder]));
            tar.append_data(&mut header, path, text.as_bytes())?;
        }
        tar.into_inner()?.finish().map(drop)
    }
}

/// Names come from the cloud, and must not lead out of the folder.
pub(super) fn safe(path: &[&str]) -> String {
    let is_odd = |it: char| !it.is_ascii_alphanumeric() && !matches!(it, '-' | '.' | '_');
    let parts = path
        .iter()
        .map(|it| it.replace(is_odd, "_").replace("..", "_"));
    Vec::from_iter(parts).join("/")
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_name_leads_out_of_the_folder() {
        let path = super::safe(&["consoles", "../../a b\x1b.log"]);
        assert_eq!(path, "consoles/____a_b_.log");
    }
}
