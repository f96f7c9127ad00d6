//! Bodies that are streamed, and so have no time limit and are never sent twice.

use std::time::Duration;

use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use reqwest::{Body, Response};
use url::Url;

use super::{
    REQUEST_TIMEOUT, Reply, Request, Transport, client_for, connection_error, root_cause,
    status_error,
};
use crate::{Error, Route};

/// A request can only replace its client's limit. The command's own time limit comes first.
const NO_LIMIT: Duration = Duration::from_secs(30 * 24 * 3600);

impl Transport {
    pub(crate) async fn send_data(
        &self,
        request: &Request,
        mut headers: HeaderMap,
        body: Body,
        length: Option<u64>,
    ) -> Result<(), Error> {
        headers.extend(length.map(|length| (CONTENT_LENGTH, length.into())));
        let builder = self
            .client
            .request(request.method.clone(), request.url.clone())
            .headers(headers)
            .header(CONTENT_TYPE, "application/octet-stream")
            .timeout(NO_LIMIT);
        let reply = Reply::to(builder.body(body)).await;
        match reply.map_err(|cause| connection_error(request, &cause))? {
            reply if reply.is_success() => Ok(()),
            reply => Err(status_error(request, &reply)),
        }
    }
}

/// Gets what is not the cloud's: with no token, and following redirects. The error is the cause.
pub(crate) async fn download(url: &Url, route: &Route) -> Result<Response, String> {
    let response = async {
        let builder = client_for(url, route)?
            .read_timeout(REQUEST_TIMEOUT)
            .referer(false);
        builder.build()?.get(url.clone()).send().await
    };
    let response = response.await;
    response.map_err(|error| root_cause(&error.without_url()))
}
