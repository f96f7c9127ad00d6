use futures::TryStreamExt;

use super::{Bundle, MACHINE_IMAGE};
use crate::parallel::in_parallel;
use crate::progress::{Countdown, Meter};
use crate::{Error, Report};

impl Bundle {
    /// Reads every blob and checks its digest.
    pub async fn verify(&self, report: &Report) -> Result<(), Error> {
        let blobs = &self.0.entries.blobs;
        let meter = &Meter::new(report, blobs.values().map(|range| range.end - range.start));
        let owners = self.0.owners.values().flatten();
        let countdown = &Countdown::new(report, owners.filter(|owner| *owner != MACHINE_IMAGE));
        let mut jobs = Vec::new();
        for digest in blobs.keys() {
            jobs.push(async move {
                let (mut chunks, gauge, mut position) =
                    (self.blob(digest)?.chunks, meter.gauge(), 0);
                while let Some(chunk) = chunks.try_next().await? {
                    position += chunk.len() as u64;
                    gauge.reach(position);
                }
                for owner in self.owners(digest) {
                    countdown.finish_part_of(owner);
                }
                Ok(())
            });
        }
        in_parallel(jobs).await.map(drop)
    }
}
