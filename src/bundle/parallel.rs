use futures::{StreamExt, TryStreamExt, stream};

use crate::Error;

const AT_ONCE: usize = 4;

/// Runs a few jobs at a time, stops at the first failure, and keeps the results in order.
pub(crate) fn in_parallel<T, F: Future<Output = Result<T, Error>>, I: IntoIterator<Item = F>>(
    jobs: I,
) -> impl Future<Output = Result<Vec<T>, Error>> + use<T, F, I> {
    let mut numbered = Vec::new();
    for (position, job) in jobs.into_iter().enumerate() {
        numbered.push(async move { Ok::<_, Error>((position, job.await?)) });
    }
    async {
        // Unordered, so that one large blob does not hold up those behind it.
        let running = stream::iter(numbered).buffer_unordered(AT_ONCE);
        let mut results: Vec<_> = running.try_collect().await?;
        results.sort_by_key(|(position, _)| *position);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}
