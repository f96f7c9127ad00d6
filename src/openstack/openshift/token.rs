//! The token with which the bootstrap machine reads its Ignition config from Glance.

use reqwest::Method;
use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};

use crate::transport::Request;
use crate::{Cloud, Error, Service};

pub struct Token {
    pub secret: SecretString,
    /// Of the image's data, on Glance's public endpoint.
    pub url: String,
}

impl Cloud {
    /// It is as mighty as the credentials, until it is revoked or runs out.
    pub async fn token_for_image(&self, image_id: &str) -> Result<Token, Error> {
        let (token, glance) = self.separate_token().await?;
        let request = Request::new(Service::Image, &glance, &format!("images/{image_id}/file"));
        Ok(Token {
            secret: String::from_utf8_lossy(token.as_bytes())
                .into_owned()
                .into(),
            url: request.url.into(),
        })
    }

    pub async fn revoke(&self, token: &SecretString) -> Result<(), Error> {
        let request = Request::new(Service::Identity, self.keystone_url(), "auth/tokens");
        let mut request = request.with(Method::DELETE, None);
        let subject = HeaderValue::from_str(token.expose_secret());
        let mut subject = subject.map_err(|error| request.malformed(error))?;
        subject.set_sensitive(true);
        request.subject_token = Some(subject);
        self.send_unless_gone(&request).await
    }
}
