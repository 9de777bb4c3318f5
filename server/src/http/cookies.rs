//! The two cookies: who a browser is, and its attempt to sign in.

use axum::http::{HeaderMap, header};

pub(super) struct Cookie(pub String);

impl Cookie {
    pub fn read<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str> {
        let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
        let mut pairs = lines.flat_map(|line| line.split(';')).filter_map(|pair| pair.trim().split_once('='));
        pairs.find(|(name, _)| *name == self.0).map(|(_, value)| value)
    }

    /// A `Set-Cookie` line, for the answer to a request with these headers. `value` has to be encoded already.
    pub fn set(&self, value: &str, seconds: u32, headers: &HeaderMap) -> String {
        let is_secure = headers.get("x-forwarded-proto").is_some_and(|protocol| protocol == "https");
        let secure = if is_secure { "; Secure" } else { "" };
        format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", self.0)
    }

    pub fn clear(&self, headers: &HeaderMap) -> String {
        self.set("", 0, headers)
    }
}
