//! Tells of waits that last too long, where following the machines would not show it.

use std::sync::Arc;
use std::time::Duration;

use capi::observe::Picture;
use capi::{ApiClient, Egress};
use tokio::time::{Instant, sleep, timeout};

use super::examiner::unreachable;
use super::{Patience, SHORTEST_PAUSE, Stall};
use crate::progress::Progress;

/// Does `work`, and tells of a stall if that takes longer than is usual.
pub(crate) async fn minding_the_time<T>(
    usual: Duration,
    stall: impl FnOnce() -> Stall,
    progress: &Progress,
    work: impl Future<Output = T>,
) -> T {
    let mut work = Box::pin(work);
    if let Ok(done) = timeout(usual, &mut work).await {
        return done;
    }
    progress.stalled(stall());
    let done = work.await;
    progress.moving();
    done
}

/// Does `work`, which would wait in silence for the cluster that `kubeconfig` leads to.
pub(crate) async fn minding_the_way<T>(
    kubeconfig: &str,
    egress: &Egress,
    progress: &Progress,
    work: impl Future<Output = T>,
) -> T {
    let mut is_told = false;
    let mind = async {
        // The work itself fails on a bad kubeconfig.
        let Ok(api) = ApiClient::new(kubeconfig, egress, Arc::new(drop)) else {
            return std::future::pending().await;
        };
        let mut patience = Patience::default();
        loop {
            sleep(SHORTEST_PAUSE).await;
            let trouble = api.probe().await.err();
            let finding = trouble.map(|it| unreachable(api.url(), it, &Picture::default()));
            let due = patience.choose(Vec::from_iter(finding), Instant::now());
            if std::mem::replace(&mut is_told, due.is_some()) != is_told {
                match due {
                    Some(finding) => progress.stalled(finding.stall),
                    None => progress.moving(),
                }
            }
        }
    };
    let done = tokio::select! {
        done = Box::pin(work) => done,
        never = mind => never,
    };
    if is_told {
        progress.moving();
    }
    done
}
