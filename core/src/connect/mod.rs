//! The outside world.

/// Makes ring the TLS provider of every client in this process.
#[allow(deprecated, reason = "the other provider needs a C toolchain for each target")]
pub fn use_ring() {
    // An error means that it was done already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
