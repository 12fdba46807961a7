//! Builds the dashboard, which the server embeds.
//!
//! `RILLGATE_DASHBOARD` names a folder with a dashboard that is already built, so that no Node.js
//! is needed.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SOURCES: &str = "../../web-ui";

fn main() {
    println!("cargo::rerun-if-env-changed=RILLGATE_DASHBOARD");
    match env::var_os("RILLGATE_DASHBOARD").map_or_else(build, |built| Ok(built.into())) {
        Ok(folder) => println!("cargo::rustc-env=DASHBOARD_FOLDER={}", folder.display()),
        Err(error) => println!("cargo::error=cannot build the dashboard: {error}"),
    }
}

fn build() -> Result<PathBuf, Box<dyn Error>> {
    let sources = Path::new(SOURCES);
    for source in ["src", "public", "index.html", "package-lock.json", "vite.config.ts"] {
        println!("cargo::rerun-if-changed={}", sources.join(source).display());
    }
    println!("cargo::rerun-if-changed=../../docs/openapi.json");
    let changed = |file| fs::metadata(sources.join(file)).and_then(|file| file.modified()).ok();
    if changed("node_modules/.package-lock.json") < changed("package-lock.json") {
        npm(&["ci", "--no-audit", "--no-fund"])?;
    }
    let built = PathBuf::from(env::var("OUT_DIR")?).join("dashboard");
    npm(&["run", "build", "--", "--outDir", &built.to_string_lossy(), "--emptyOutDir"])?;
    Ok(built)
}

fn npm(arguments: &[&str]) -> Result<(), Box<dyn Error>> {
    let status = Command::new("npm").args(arguments).current_dir(SOURCES).status();
    let status = status.map_err(|error| format!("npm: {error}; install Node.js 20.19 or later"))?;
    if !status.success() {
        return Err(format!("`npm {}` ended with {status}", arguments.join(" ")).into());
    }
    Ok(())
}
