//! A Java program that talks in lines.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use tempfile::NamedTempFile;

/// For a quick start rather than for speed.
const OPTIONS: [&str; 5] = [
    "-Xmx1g",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
];

/// It is killed when dropped, and ends by itself when this process does.
pub struct Jvm {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    log: NamedTempFile,
}

impl Jvm {
    /// Starts a program of the `java` folder.
    pub(crate) fn start(class: &str, arguments: &[String]) -> Self {
        let classes = std::env::var_os("RILLGATE_KAFKA_CLASSPATH")
            .expect("the Kafka tests need a broker: run `make test`, or use scripts/with-kafka");
        let mut command = Self::command();
        command.arg("-cp").arg(classes).arg(class).args(arguments);
        Self::spawn(command)
    }

    /// `java`, with the options that suit a test.
    pub fn command() -> Command {
        let mut command = Command::new("java");
        command.args(OPTIONS);
        command
    }

    /// Starts any program.
    pub fn spawn(mut command: Command) -> Self {
        let log = NamedTempFile::new().expect("a temporary file");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen().expect("a log"));
        let mut child = command.spawn().expect("`java` starts");
        let input = child.stdin.take().expect("a pipe");
        let output = BufReader::new(child.stdout.take().expect("a pipe"));
        Self { child, input, output, log }
    }

    /// Sends a line to its input.
    pub fn write_line(&mut self, line: &str) {
        writeln!(self.input, "{line}").expect("the Java program takes input");
    }

    /// Waits for the next line of its output.
    pub fn read_line(&mut self) -> String {
        let mut line = String::new();
        if self.output.read_line(&mut line).expect("a line of text") == 0 {
            panic!("the Java program ended:\n{}", fs::read_to_string(&self.log).expect("its log"));
        }
        line
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
