//! Sends requests to the user's server, and to no other.

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::{HeaderName, HeaderValue};
use httpmut_recording::{Compression, header};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use url::Url;

const MOST_REDIRECTS: usize = 5;
const LARGEST_BODY: u64 = 64 << 20;

#[derive(Clone)]
pub(super) struct Request {
    pub(super) method: String,
    pub(super) url: Url,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: Option<Vec<u8>>,
}

/// A request and its response.
pub(super) struct Trip {
    pub(super) request: Request,
    pub(super) status: http::StatusCode,
    pub(super) headers: Vec<(String, String)>,
    /// Without any compression.
    pub(super) body: Vec<u8>,
    pub(super) started: jiff::Timestamp,
    pub(super) took: Duration,
}

/// A header that goes with every request.
pub struct Header {
    pub name: String,
    pub(super) value: String,
}

impl Header {
    /// Reads `Name: value`. The error doesn't repeat it, as it is likely a credential.
    pub fn parse(line: &str) -> Result<Self, &'static str> {
        let (name, value) = line.split_once(':').ok_or("it has no colon")?;
        let (name, value) = (name.trim(), value.trim());
        HeaderName::try_from(name).map_err(|_| "its name is not valid")?;
        HeaderValue::try_from(value).map_err(|_| "its value has a control character")?;
        Ok(Self { name: name.to_owned(), value: value.to_owned() })
    }
}

pub(super) struct Client {
    agent: ureq::Agent,
    origin: url::Origin,
    timeout: Duration,
}

impl Client {
    pub(super) fn new(base: &Url, timeout: Duration) -> Result<Self, String> {
        // It lacks post-quantum key exchange, but the provider that has it is a far larger C build.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        if let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|_| base.scheme() == "https") {
            let pem = std::fs::read(&path).map_err(|cause| {
                format!("SSL_CERT_FILE {} can't be read: {cause}", path.display())
            })?;
            let certificates = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
                Ok(PemItem::Certificate(certificate)) => Some(certificate),
                _ => None,
            });
            tls = tls.root_certs(RootCerts::new_with_certs(&certificates.collect::<Vec<_>>()));
        }
        let config = ureq::Agent::config_builder()
            // A proxy from the environment would be another origin, and would see the credentials.
            .proxy(None)
            .max_redirects(0)
            // A kept connection that the server closes meanwhile would fail the next step.
            .max_idle_connections(0)
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .timeout_global(Some(timeout))
            .tls_config(tls.build());
        Ok(Self { agent: config.build().new_agent(), origin: base.origin(), timeout })
    }

    /// Sends `request` and follows its redirects, adding each round trip to `trips`.
    pub(super) fn send(&self, mut request: Request, trips: &mut Vec<Trip>) -> Result<(), String> {
        for _ in 0..=MOST_REDIRECTS {
            if request.url.origin() != self.origin {
                let other = request.url.origin().ascii_serialization();
                return Err(format!(
                    "it leads to another origin, {other}, which was not contacted"
                ));
            }
            let trip = self.trip(&request).map_err(|cause| match cause {
                ureq::Error::Timeout(_) => {
                    format!("timed out after {:?}; --timeout allows longer", self.timeout)
                }
                other => other.to_string(),
            })?;
            let status = trip.status.as_u16();
            let location = header(&trip.headers, "location").map(|to| request.url.join(to));
            trips.push(trip);
            let (301..=303 | 307 | 308, Some(location)) = (status, location) else { return Ok(()) };
            request.url =
                location.map_err(|cause| format!("its redirect is not a URL: {cause}"))?;
            request.url.set_fragment(None);
            if (status == 303 && request.method != "HEAD")
                || (status < 303 && request.method == "POST")
            {
                request.method = "GET".to_owned();
                request.body = None;
                request.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-type"));
            }
        }
        Err(format!("it redirects more than {MOST_REDIRECTS} times"))
    }

    fn trip(&self, request: &Request) -> Result<Trip, ureq::Error> {
        let (started, clock) = (jiff::Timestamp::now(), Instant::now());
        let builder =
            http::Request::builder().method(request.method.as_str()).uri(request.url.as_str());
        let builder =
            request.headers.iter().fold(builder, |b, (name, value)| b.header(name, value));
        let mut response = match &request.body {
            Some(body) => self.agent.run(builder.body(body.as_slice())?)?,
            None if matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") => {
                self.agent.run(builder.body("")?)?
            }
            None => self.agent.run(builder.body(())?)?,
        };
        let stored = response.body_mut().with_config().limit(LARGEST_BODY).read_to_vec()?;
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let mut headers: Vec<_> =
            response.headers().iter().map(|(n, v)| (n.to_string(), text(v))).collect();
        let body = decompress(header(&headers, "content-encoding"), stored)?;
        // They describe the wire, and a replay of the plain body under them would fail.
        headers.retain(|(name, _)| name != "content-encoding" && name != "transfer-encoding");
        let (request, status) = (request.clone(), response.status());
        Ok(Trip { request, status, headers, body, started, took: clock.elapsed() })
    }
}

/// No compression is asked for, but some servers use it anyway, and it could hide a credential.
fn decompress(encoding: Option<&str>, stored: Vec<u8>) -> std::io::Result<Vec<u8>> {
    let coding = encoding.unwrap_or_default().to_lowercase();
    if stored.is_empty() || matches!(&*coding, "" | "identity") {
        return Ok(stored);
    }
    let unknown = || std::io::Error::other(format!("unknown Content-Encoding `{coding}`"));
    let reader = Compression::named(&coding).ok_or_else(unknown)?.reader(&stored)?;
    let mut body = Vec::new();
    match reader.take(LARGEST_BODY).read_to_end(&mut body)? as u64 {
        LARGEST_BODY => Err(std::io::Error::other("the response is larger than 64 MiB")),
        _ => Ok(body),
    }
}
