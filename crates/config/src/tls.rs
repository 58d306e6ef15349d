//! Reads the server's certificate and key.

use std::path::Path;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::error::{Checked, Key};

/// `key` is that of the `[server]` table.
pub(crate) fn load(
    key: &Key,
    certificate_file: &Path,
    key_file: &Path,
) -> Checked<Arc<ServerConfig>> {
    let (chain_key, private_key) = (key.at("tls_certificate_file"), key.at("tls_key_file"));
    let text = chain_key.check(crate::read_text(certificate_file))?;
    let chain: Vec<_> = chain_key
        .check(CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<_, _>>())?;
    chain_key.ensure(!chain.is_empty(), "it holds no certificate in PEM form")?;
    let text = private_key.check(crate::read_text(key_file))?;
    let private = PrivateKeyDer::from_pem_slice(text.as_bytes());
    let private =
        private_key.check(private.map_err(|_| "it holds no unencrypted key in PEM form"))?;
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = key.check(
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions(),
    )?;
    let config = builder.with_no_client_auth().with_single_cert(chain, private);
    let config = config.map_err(|error| format!("it cannot be used with the certificate: {error}"));
    private_key.check(config).map(Arc::new)
}
