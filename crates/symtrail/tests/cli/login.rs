//! Logging in through a mock of an OpenID provider, and TLS.
