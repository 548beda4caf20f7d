//! The count of requests that the gate turned away, which the router never sees.

use prometheus_client::encoding::{prometheus_text, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

#[derive(Clone, Copy)]
pub enum Refused {
    /// The request had no token, or an unknown one.
    Token,
    /// The token was of the wrong kind for the path.
    Role,
    /// The `Host` or `Origin` was foreign.
    Site,
}

type Label = [(&'static str, &'static str); 1];

impl Refused {
    fn label(self) -> Label {
        let reason = match self {
            Self::Token => "token",
            Self::Role => "role",
            Self::Site => "site",
        };
        [("reason", reason)]
    }
}

pub struct Logins(Family<Label, Counter>);

impl Logins {
    pub fn new() -> Self {
        let refused = Family::default();
        // Each counter starts at zero, or its first refusal would not show as an increase.
        for reason in [Refused::Token, Refused::Role, Refused::Site] {
            drop(refused.get_or_create(&reason.label()));
        }
        Self(refused)
    }

    pub fn refuse(&self, reason: Refused) {
        self.0.get_or_create(&reason.label()).inc();
    }

    /// Returns text to put in front of the router's metrics, which have the end mark.
    pub fn encode(&self, openmetrics: bool) -> String {
        let mut registry = Registry::with_prefix("docworker");
        let help = "HTTP requests refused for their token, Host or Origin";
        registry.register("refused_logins", help, self.0.clone());
        let mut encoded = String::new();
        if openmetrics {
            text::encode_registry(&mut encoded, &registry)
        } else {
            prometheus_text::encode(&mut encoded, &registry)
        }
        .expect("a string takes any text");
        encoded
    }
}
