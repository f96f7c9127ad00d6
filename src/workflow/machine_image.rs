//! Sees that Glance has the image that `capo-boot.yaml` names.

use config::Plan;
use openstack::Cloud;
use openstack::image::{ImageError, Provided, Transfer, Upload};

use crate::progress::Progress;
use crate::{Error, Step};

/// Progress is told in this many steps or, if the size is unknown, for each GiB.
const STEPS: u64 = 10;

#[derive(Debug, thiserror::Error)]
#[error("capo-boot.yaml: machineImage: {0}")]
pub struct Failed(Box<ImageError>);

impl From<ImageError> for Failed {
    fn from(error: ImageError) -> Self {
        Self(Box::new(error))
    }
}

impl Failed {
    pub(crate) fn is_bad_input(&self) -> bool {
        self.0.is_bad_input()
    }
}

pub(crate) async fn provide(
    plan: &Plan,
    id: &str,
    cloud: &Cloud,
    progress: &Progress,
) -> Result<(), Error> {
    let Some(image) = &plan.machine_image else {
        return Ok(());
    };
    let name = &image.name;
    progress.waiting(Step::Create, format!("the image {name}"));
    let upload = Upload {
        cloud,
        name,
        content: &image.content,
        id,
        route: plan.credentials.route(),
        report: &|transfer| progress.waiting(Step::Create, describe(name, transfer)),
    };
    let provided = upload.provide().await;
    let outcome = match provided.map_err(Failed::from)? {
        Provided::Found => format!("Glance has the image {name}"),
        Provided::Uploaded => format!("uploaded the image {name} from {}", image.content.source),
    };
    progress.done(Step::Create, outcome);
    Ok(())
}

pub(crate) fn describe(name: &str, transfer: Transfer) -> String {
    let work = match transfer.is_upload {
        true => "upload",
        false => "comparison",
    };
    let share = match transfer.total {
        Some(total @ 1..) => {
            let percent = transfer.bytes * STEPS / total * (100 / STEPS);
            format!("{percent}% of {} MiB", total.div_ceil(1 << 20))
        }
        _ => format!("{} GiB so far", transfer.bytes >> 30),
    };
    format!("the {work} of the image {name} ({share})")
}
