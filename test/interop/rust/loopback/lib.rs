//! Stands in for the crate that tells the SDK its own address, which does so by connecting a UDP socket
//! to a public name server. The SDK has no setting for it.

pub fn get() -> Option<String> {
    Some("127.0.0.1".into())
}
