//! A session, written out.

use axum::Extension;
use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use sightline_model::SessionId;
use sightline_sessions::blocking;

use super::error::invalid;
use super::{Asker, Parameters, Result};

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub(super) struct Wanted {
    /// `sightline`, `html`, `markdown` or `umodel`.
    format: String,
}

pub(super) async fn export(
    Extension(reader): Asker,
    Path(id): Path<SessionId>,
    wanted: Parameters<Wanted>,
) -> Result<impl IntoResponse> {
    let (ending, content_type, text) = match wanted?.format.to_lowercase().as_str() {
        "sightline" => {
            ("sightline.json", "application/json", serde_json::to_string(&reader.sessions.bundles().export(&id).await?))
        }
        "html" => {
            let projection = reader.open(&id).await?;
            let render = move || {
                let export = sightline_query::screen::export(&reader, &projection)?;
                Ok(sightline_app::standalone(&export, super::Style::installed().sheet))
            };
            ("html", "text/html; charset=utf-8", Ok(blocking(render).await?))
        }
        "markdown" => {
            let projection = reader.open(&id).await?;
            let calls = reader.whole_calls(&projection).await?;
            (
                "md",
                "text/markdown; charset=utf-8",
                Ok(blocking(move || Ok(sightline_screen::as_markdown(&projection, &calls))).await?),
            )
        }
        "umodel" => {
            let projection = reader.open(&id).await?;
            let graph = reader.graph(&id, None).await?;
            let calls = reader.whole_calls(&projection).await?;
            let files = blocking(move || Ok(sightline_query::umodel::files(&projection, &graph, &calls))).await?;
            ("umodel.json", "application/json", serde_json::to_string(&files))
        }
        other => {
            return Err(
                invalid(format!("`{other}` is no format; they are sightline, html, markdown and umodel")).into()
            );
        }
    };
    let name: String = id.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '-' }).collect();
    let saved_as = format!("attachment; filename=\"{name}.{ending}\"");
    Ok(([(header::CONTENT_TYPE, content_type.into()), (header::CONTENT_DISPOSITION, saved_as)], text.map_err(invalid)?))
}
