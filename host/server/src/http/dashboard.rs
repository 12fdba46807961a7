//! The dashboard's files, which hold no data and need no token.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

/// Vite names the files in here for their contents.
const HASHED: &str = "assets/";

#[derive(rust_embed::Embed)]
#[folder = "$DASHBOARD_FOLDER"]
struct Files;

/// Any path that is no file's is a page, which the dashboard finds by itself.
pub(super) async fn file(uri: Uri) -> Response {
    let path = uri.path().trim_start_matches('/');
    let is_hashed = path.starts_with(HASHED);
    let page = || Files::get("index.html").filter(|_| !is_hashed);
    let Some(file) = Files::get(path).or_else(page) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let caching = if is_hashed { "public, max-age=31536000, immutable" } else { "no-cache" };
    let headers =
        [(header::CONTENT_TYPE, file.metadata.mimetype()), (header::CACHE_CONTROL, caching)];
    (headers, file.data).into_response()
}
