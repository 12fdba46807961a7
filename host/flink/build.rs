//! Says how the shared library is linked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // The JVM unloads it with a job's classes, but Wasmtime's signal handler stays installed.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
        // It is copied into every jar.
        println!("cargo::rustc-cdylib-link-arg=-Wl,--strip-all");
    }
}
