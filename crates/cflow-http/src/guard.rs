//! Keeps other sites and other users out.
//!
//! The token travels in a header, not in a cookie, which every port of the host would get. A page
//! that reaches this server under its own name, by DNS rebinding, is stopped by the Host check.

use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use cflow::{Code, Digest, Error, Result};

use crate::refusal::Refusal;

const INVITATION_LASTS: Duration = Duration::from_secs(120);
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; \
         object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(crate) struct Guard {
    token: String,
    /// The name that `HOST` gave.
    host: String,
    /// A path that leads to the token once.
    invitation: String,
    invited_at: Mutex<Option<Instant>>,
}

pub(crate) fn secret() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::new(Code::Io, "random source", error.to_string(), "Try again."))?;
    Ok(Digest::from_bytes(bytes).name())
}

/// Digests are compared, so the time that it takes says nothing of the secret.
fn is_same(given: &str, secret: &str) -> bool {
    Digest::of(given.as_bytes()) == Digest::of(secret.as_bytes())
}

impl Guard {
    pub(crate) fn new(host: String) -> Result<Self> {
        Ok(Self {
            token: secret()?,
            host,
            invitation: format!("/open/{}", secret()?),
            invited_at: Mutex::default(),
        })
    }

    pub(crate) fn token(&self) -> &str {
        &self.token
    }

    /// A path for the browser's command line, which other users can read. It works only once.
    pub(crate) fn invitation(&self) -> &str {
        *self.invited_at.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
        &self.invitation
    }

    pub(crate) fn protect(self, router: Router) -> Router {
        router.layer(from_fn_with_state(Arc::new(self), screen))
    }

    fn check(&self, request: &Request) -> Result<()> {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or("?"));
        let host = header(HOST).unwrap_or_default();
        let name = host.parse::<Authority>().ok().filter(|_| !host.contains('@'));
        let is_ours = name.as_ref().map(Authority::host).is_some_and(|name| {
            match name.trim_matches(['[', ']']).parse::<IpAddr>() {
                Ok(address) => {
                    address.is_loopback()
                        || self
                            .host
                            .parse::<IpAddr>()
                            .is_ok_and(|own| own == address || own.is_unspecified())
                }
                Err(_) => {
                    name.eq_ignore_ascii_case("localhost") || name.eq_ignore_ascii_case(&self.host)
                }
            }
        });
        let next = "Use the link that the server printed when it started.";
        if !is_ours {
            return Err(Error::new(
                Code::ForeignRequest,
                "Host",
                "The request names another host.",
                next,
            ));
        } else if header(ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
        {
            return Err(Error::new(
                Code::ForeignRequest,
                "Origin",
                "The request comes from another site.",
                next,
            ));
        }
        // An `EventSource` cannot set a header.
        let in_query = request
            .uri()
            .query()
            .into_iter()
            .flat_map(|it| it.split('&'))
            .find_map(|it| it.strip_prefix("token="));
        let given = header(AUTHORIZATION).and_then(|it| it.strip_prefix("Bearer ")).or(in_query);
        if request.uri().path().starts_with("/api")
            && !given.is_some_and(|given| is_same(given, &self.token))
        {
            return Err(Error::new(
                Code::TokenRequired,
                "Authorization",
                "The request lacks this launch's token.",
                next,
            ));
        }
        Ok(())
    }

    fn is_invited(&self, request: &Request) -> bool {
        let take = || self.invited_at.lock().unwrap_or_else(PoisonError::into_inner).take();
        is_same(request.uri().path(), &self.invitation)
            && take().is_some_and(|at| at.elapsed() < INVITATION_LASTS)
    }
}

async fn screen(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.check(&request) {
        Err(error) => Refusal(error).into_response(),
        Ok(()) if guard.is_invited(&request) => {
            Redirect::to(&format!("/?token={}", guard.token)).into_response()
        }
        Ok(()) => next.run(request).await,
    };
    response.headers_mut().extend(
        HEADERS
            .map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))),
    );
    response
}
