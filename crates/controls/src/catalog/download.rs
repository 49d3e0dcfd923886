//! Fetches a catalog from an address that the user gave.

use std::time::Duration;

use ureq::http::Uri;

const MAX_MEGABYTES: u64 = 64;
const TIME_LIMIT: Duration = Duration::from_secs(120);

pub(super) fn is_address(source: &str) -> bool {
    has_scheme(source, "https") || has_scheme(source, "http")
}

/// Reports name the catalog, and a password or a signed query must not go with them.
pub(super) fn without_credentials(address: &str) -> String {
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    let rest = rest.split(['?', '#']).next().unwrap_or(rest);
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

pub(super) fn text(address: &str) -> Result<String, String> {
    let uri: Uri = address.parse().map_err(|_| "it is no valid address")?;
    let config = ureq::Agent::config_builder()
        .https_only(has_scheme(address, "https"))
        .timeout_global(Some(TIME_LIMIT))
        .user_agent(concat!("sluice/", env!("CARGO_PKG_VERSION")));
    let mut response = ureq::Agent::from(config.build()).get(uri).call().map_err(cause)?;
    let body = response.body_mut().with_config().limit(MAX_MEGABYTES << 20).read_to_vec();
    Ok(sluice_scan::decode(&body.map_err(cause)?))
}

fn has_scheme(source: &str, scheme: &str) -> bool {
    source.split_once("://").is_some_and(|(own, _)| own.eq_ignore_ascii_case(scheme))
}

/// In our own words wherever ureq's would repeat an address.
fn cause(error: ureq::Error) -> String {
    match error {
        ureq::Error::StatusCode(status) => format!("the server answered with status {status}"),
        ureq::Error::BodyExceedsLimit(_) => format!("it is larger than {MAX_MEGABYTES} MB"),
        ureq::Error::Timeout(_) => format!("it took more than {} s", TIME_LIMIT.as_secs()),
        ureq::Error::RequireHttpsOnly(_) => "it redirects to an address without TLS".to_owned(),
        ureq::Error::BadUri(_) => "it is, or redirects to, no valid address".to_owned(),
        error => format!("cannot fetch it: {error}"),
    }
}
