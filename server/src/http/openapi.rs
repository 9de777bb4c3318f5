//! The OpenAPI document.

use axum::Json;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use sightline_model::{ApiError, Role};

pub(super) async fn document() -> Json<Value> {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let mut schemas = settings.into_generator();
    let mut paths = json!({});
    let content = |schema| json!({"application/json": {"schema": schema}});
    let refusal = json!({"description": "A refusal", "content": content(schemas.subschema_for::<ApiError>())});
    for route in super::routes::all() {
        let path = route.path.replace("{*", "{");
        let in_path = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let mut parameters: Vec<Value> = in_path
            .map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}))
            .collect();
        let asked = route.parameters.map(|describe| describe(&mut schemas).to_value()).unwrap_or_default();
        let in_query = asked["properties"].as_object().into_iter().flatten();
        parameters.extend(in_query.map(|(name, schema)| json!({"name": name, "in": "query", "schema": schema})));
        let mut operation = json!({
            "summary": route.summary,
            "parameters": parameters,
            "responses": {"200": {"description": "Done"}, "default": refusal},
        });
        match route.right {
            Some(right) => {
                operation["x-roles"] = json!(Role::ALL.iter().filter(|it| it.has(right)).collect::<Vec<_>>())
            }
            None => operation["security"] = json!([]),
        }
        if let Some(describe) = route.body {
            operation["requestBody"] = json!({"required": true, "content": content(describe(&mut schemas))});
        }
        if let Some(describe) = route.answer {
            operation["responses"]["200"]["content"] = content(describe(&mut schemas));
        }
        paths[&path][route.method.as_str().to_lowercase()] = operation;
    }
    Json(json!({
        "openapi": "3.1.0",
        "info": {"title": "Sightline", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas.definitions(), "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }))
}
