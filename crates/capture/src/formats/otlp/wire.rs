//! The bodies of OTLP over HTTP.

use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use prost::Message;
use serde_json::{Value, json};
use std::io::Read;

/// After decompression.
pub const MAX_BODY_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Protobuf,
    Json,
}

#[derive(Clone, Copy)]
pub(super) enum Signal {
    Traces,
    Logs,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the body is larger than the limit of 64 MiB, once decompressed")]
    TooLarge,
    #[error("the body is not an OTLP export: {0}")]
    Undecodable(String),
}

/// `google.rpc.Status`, without the fields that OTLP leaves unused.
#[derive(Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

impl Encoding {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Protobuf => "application/x-protobuf",
            Self::Json => "application/json",
        }
    }

    pub fn success(self, rejected_spans: usize) -> Vec<u8> {
        let rejected_spans = rejected_spans as i64;
        let error_message = "a span needs a traceId and a spanId".to_owned();
        match (self, rejected_spans) {
            (Self::Json, 0) => b"{}".into(),
            (Self::Json, _) => {
                json!({"partialSuccess": {"rejectedSpans": rejected_spans.to_string(), "errorMessage": error_message}})
                    .to_string()
                    .into()
            }
            (Self::Protobuf, _) => {
                let partial_success =
                    (rejected_spans > 0).then_some(ExportTracePartialSuccess { rejected_spans, error_message });
                ExportTraceServiceResponse { partial_success }.encode_to_vec()
            }
        }
    }

    pub fn failure(self, message: String) -> Vec<u8> {
        match self {
            Self::Json => json!({"message": message}).to_string().into(),
            Self::Protobuf => Status { message }.encode_to_vec(),
        }
    }
}

/// To the protocol's JSON.
pub(super) fn decode(body: &[u8], signal: Signal, encoding: Encoding, is_gzip: bool) -> Result<Value, Refusal> {
    let undecodable = |error: &dyn std::fmt::Display| Refusal::Undecodable(error.to_string());
    let mut inflated = Vec::new();
    if is_gzip {
        let mut decoder = flate2::read::MultiGzDecoder::new(body).take(MAX_BODY_BYTES as u64 + 1);
        decoder.read_to_end(&mut inflated).map_err(|error| undecodable(&error))?;
    }
    let body = if is_gzip { &inflated } else { body };
    if body.len() > MAX_BODY_BYTES {
        return Err(Refusal::TooLarge);
    }
    let text = match encoding {
        Encoding::Json => String::from_utf8_lossy(body),
        Encoding::Protobuf => match signal {
            Signal::Traces => as_json::<ExportTraceServiceRequest>(body)?.into(),
            Signal::Logs => as_json::<ExportLogsServiceRequest>(body)?.into(),
        },
    };
    let list = match signal {
        Signal::Traces => "resourceSpans",
        Signal::Logs => "resourceLogs",
    };
    match serde_json::from_str(&crate::json::clean_escapes(text.trim_start_matches('\u{feff}'))) {
        Ok(export @ Value::Object(_)) if export[list].is_array() || export[list].is_null() => Ok(export),
        Ok(_) => Err(undecodable(&format!("it must be an object, with a list in `{list}`"))),
        Err(error) => Err(undecodable(&error)),
    }
}

fn as_json<R: Message + Default + serde::Serialize>(body: &[u8]) -> Result<String, Refusal> {
    let request = R::decode(body).map_err(|error| Refusal::Undecodable(error.to_string()))?;
    serde_json::to_string(&request).map_err(|error| Refusal::Undecodable(error.to_string()))
}
