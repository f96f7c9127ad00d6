//! `init`: a starting `cluster.yaml` from what the cloud offers.

mod choice;
mod interview;
mod offer;

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use config::Request;
use config::starter::{self, Starter};

pub use self::choice::Wishes;
pub use self::interview::Interviewer;
pub use self::offer::Offer;
use crate::{Error, Event, Sink, Step, check};

/// Writes `cluster.yaml`, and takes it back unless it passes `check`. Returns its path.
pub async fn write(
    request: &Request,
    starter: &Starter,
    skip: &[String],
    sink: Sink,
) -> Result<PathBuf, Error> {
    let (dir, text) = (&request.dir, starter.to_yaml()?);
    let path = dir.join(starter::FILE);
    let cannot = |source| Error::File {
        action: "create",
        path: path.clone(),
        source,
    };
    let mut draft = Draft {
        folder: (!dir.exists()).then(|| dir.clone()),
        file: None,
    };
    fs::create_dir_all(dir).map_err(cannot)?;
    let mut file = File::create_new(&path).map_err(cannot)?;
    draft.file = Some(path.clone());
    file.write_all(text.as_bytes()).map_err(cannot)?;

    // The plan's notes would only repeat what was just chosen.
    let without_notes = Arc::new(move |event| {
        if !matches!(event, Event::Done(Step::Plan, _)) {
            sink(event);
        }
    });
    // A mirror is filled from a bundle, which is made from this very file.
    let skip = [skip, &[check::Check::Mirror.to_string()]].concat();
    check::run(request, None, &skip, without_notes).await?;
    (draft.folder, draft.file) = (None, None);
    Ok(path)
}

/// What was made, and is removed on a failure or an interruption.
struct Draft {
    folder: Option<PathBuf>,
    file: Option<PathBuf>,
}

impl Drop for Draft {
    fn drop(&mut self) {
        // The error that led here is the one to tell.
        let _ = self.file.as_ref().map(fs::remove_file);
        let _ = self.folder.as_ref().map(fs::remove_dir);
    }
}
