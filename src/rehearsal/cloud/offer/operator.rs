//! What a test can change while the cloud runs, as the cloud's operator could.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::cloud::fields::Fields;
use crate::cloud::state::OFFERED;
use crate::cloud::{Cloud, Error, Kind, Quotas, nova};

impl Cloud {
    /// Adds a resource to the offer, with the fields as its service shows them. Returns its ID.
    pub fn provide(&self, kind: Kind, mut fields: Value) -> Result<String, Error> {
        fields.set(OFFERED, true);
        let created = self.shared.lock().create(kind, fields);
        let item = created.map_err(|refusal| Error::Offer(refusal.message))?;
        Ok(item.id().to_owned())
    }

    pub fn set_quotas(&self, quotas: Quotas) {
        self.shared.lock().options.quotas = quotas;
    }

    /// Has every service answer 403 when asked for the quotas, which still hold.
    pub fn hide_quotas(&self) {
        self.shared.lock().accounts.may_read_quotas = false;
    }

    pub fn change_password(&self, password: &str) {
        self.shared.lock().accounts.change_password(password);
    }

    /// Says whether there was a server of this name.
    pub fn delete_server(&self, name: &str) -> bool {
        let mut state = self.shared.lock();
        let server = state.first(Kind::Server, "name", name);
        server.is_some_and(|server| nova::power::delete(&mut state, &server, true).is_ok())
    }

    /// Moves the date of later logins, and nothing else.
    pub fn set_clock_skew(&self, ahead: SignedDuration) {
        self.shared.lock().accounts.clock_skew = ahead;
    }

    /// What later tokens say. It is not enforced.
    pub fn set_role(&self, role: &str) {
        role.clone_into(&mut self.shared.lock().accounts.role);
    }

    /// What Keystone says of the application credential. It is not enforced.
    pub fn set_credential_expiry(&self, expiry: Timestamp) {
        self.shared.lock().accounts.credential_expiry = Some(expiry);
    }
}
