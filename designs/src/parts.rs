//! What several designs share: hardware around their memory ports, and pieces of their hosts.

pub(crate) mod elements;
pub(crate) mod encoding;
pub(crate) mod stream;
pub(crate) mod sweep;
