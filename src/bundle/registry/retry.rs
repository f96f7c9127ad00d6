use std::time::Duration;

use crate::Error;

const FIRST_PAUSE: Duration = Duration::from_millis(if cfg!(test) { 1 } else { 250 });
const MAX_RETRIES: u32 = 5;

#[derive(Default)]
pub(crate) struct Retries {
    used: u32,
}

impl Retries {
    /// Waits before the next try, or gives the error back if there is to be none.
    pub(crate) async fn after(&mut self, error: Error) -> Result<(), Error> {
        if !error.may_pass() || self.used == MAX_RETRIES {
            return Err(error);
        }
        tokio::time::sleep(FIRST_PAUSE * (1 << self.used)).await;
        self.used += 1;
        Ok(())
    }
}

pub(super) async fn retrying<T, F>(attempt: impl Fn() -> F) -> Result<T, Error>
where
    F: Future<Output = Result<T, Error>>,
{
    let mut retries = Retries::default();
    loop {
        match attempt().await {
            Ok(value) => return Ok(value),
            Err(error) => retries.after(error).await?,
        }
    }
}
