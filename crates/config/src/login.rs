//! The `[login]` table: an OpenID Connect provider that says who the users are.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use ureq::Agent;

use crate::error::{Checked, Key};
use crate::{Credential, values};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Login {
    /// It is kept as written, because the provider must give exactly the same text.
    pub issuer: String,
    pub client_id: String,
    client_secret_file: Option<PathBuf>,
    /// `None` for a public client, which has only PKCE.
    #[serde(skip)]
    pub client_secret: Option<Credential>,
    /// Without it, `profile`, `email` and `groups` are asked for if the provider offers them.
    pub scopes: Option<Vec<String>>,
    pub user_claim: String,
    pub groups_claim: String,
    #[serde(deserialize_with = "values::duration")]
    pub session_time: Duration,
    /// Whether anonymous requests are refused, whatever the access rules would show them.
    pub required: bool,
    ca_file: Option<PathBuf>,
    #[serde(skip)]
    pub agent: Agent,
}

impl Default for Login {
    fn default() -> Login {
        Login {
            issuer: String::new(),
            client_id: String::new(),
            client_secret_file: None,
            client_secret: None,
            scopes: None,
            user_claim: "preferred_username".into(),
            groups_claim: "groups".into(),
            session_time: Duration::from_secs(12 * 3600),
            required: true,
            ca_file: None,
            agent: Agent::new_with_defaults(),
        }
    }
}

impl Login {
    /// A person waits for each request to the provider.
    const TIMEOUT: Duration = Duration::from_secs(15);

    pub(crate) fn validate(&mut self, key: &Key, directory: &Path) -> Checked {
        key.ensure(!self.issuer.is_empty(), "it needs an issuer, the URL of the provider")?;
        key.ensure(!self.client_id.is_empty(), "it needs the client_id that the provider gave")?;
        key.at("issuer").check(values::web_url(&self.issuer).and_then(values::encrypted))?;
        key.at("session_time").ensure(self.session_time.as_secs() > 0, "it is at least \"1s\"")?;
        let secret =
            self.client_secret_file.as_ref().map(|it| Credential::read(&directory.join(it)));
        self.client_secret = key.at("client_secret_file").check(secret.transpose())?;
        let ca_file = self.ca_file.as_ref().map(|path| directory.join(path));
        let agent =
            symtrail_client::http::agent(&self.issuer, ca_file.as_deref(), Some(Login::TIMEOUT));
        self.agent = key.at("ca_file").check(agent)?;
        Ok(())
    }
}
