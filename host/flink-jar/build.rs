//! Compiles the Java side of `host/flink`, and fetches Flink's Kafka connector, for embedding.
//!
//! Without a JDK and Maven, or with `RILLGATE_WITHOUT_FLINK` set, nothing is embedded.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const POM: &str = "../flink/pom.xml";
const SOURCES: &str = "../flink/java";
const WITHOUT: &str = "RILLGATE_WITHOUT_FLINK";

fn main() {
    if let Err(error) = build() {
        println!("cargo::error=cannot build the Flink runner: {error}; {WITHOUT}=1 leaves it out");
    }
}

fn build() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={POM}");
    println!("cargo::rerun-if-changed={SOURCES}");
    println!("cargo::rerun-if-env-changed={WITHOUT}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::remove_dir_all(&out)?;
    let (classes, jars) = (out.join("classes"), out.join("jars"));
    let (kafka, provided) = (jars.join("runtime"), jars.join("provided"));
    [&classes, &kafka].into_iter().try_for_each(fs::create_dir_all)?;
    // Cargo has no way yet to name a dependency's shared library.
    let libraries = out.ancestors().nth(3).ok_or("OUT_DIR is in no target folder")?.join("deps");
    for (name, folder) in [("CLASSES", &classes), ("KAFKA", &kafka), ("LIBRARIES", &libraries)] {
        println!("cargo::rustc-env=RUNNER_{name}={}", folder.display());
    }

    let is_missing = |program: &&str| Command::new(program).arg("--version").output().is_err();
    if env::var_os(WITHOUT).is_some() {
        return Ok(());
    } else if let Some(program) = ["javac", "mvn"].into_iter().find(is_missing) {
        println!("cargo::rerun-if-env-changed=PATH");
        println!("cargo::warning=`{program}` is missing, so `rillgate flink package` is left out");
        return Ok(());
    }
    run(Command::new("mvn")
        .args(["--quiet", "--batch-mode", "--file", POM, "-Dmdep.useSubDirectoryPerScope=true"])
        .arg(format!("-DoutputDirectory={}", jars.display()))
        .arg("org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"))?;
    let sources = fs::read_dir(Path::new(SOURCES))?.map(|entry| entry.map(|entry| entry.path()));
    run(Command::new("javac")
        .args(["--release", "17", "-proc:none", "-d"])
        .arg(classes)
        .arg("-cp")
        .arg(env::join_paths([provided.join("*"), kafka.join("*")])?)
        .args(sources.collect::<Result<Vec<_>, _>>()?))
}

fn run(command: &mut Command) -> Result<(), Box<dyn Error>> {
    match command.status()? {
        status if status.success() => Ok(()),
        status => Err(format!("`{}` ended with {status}", command.get_program().display()).into()),
    }
}
