//! A server's process that cannot outlive the tests.

use std::fs::File;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Its input closes when the tests end, in whatever way.
const WATCHDOG: &str = r#""$@" & server=$!; read _; kill -9 $server; wait; rm -rf "$TMPDIR""#;

/// It gets SIGKILL when dropped, and loses its folder.
pub(crate) struct Daemon(Child);

impl Daemon {
    /// Runs `server`, with its output and its temporary files in the new `folder`.
    pub(crate) fn start(server: &Command, folder: &Path) -> Self {
        std::fs::create_dir(folder).expect("a new folder");
        let log = File::create(folder.join("output.log")).expect("a file");
        let mut command = Command::new("sh");
        command.args(["-c", WATCHDOG, "sh"]).arg(server.get_program()).args(server.get_args());
        command.envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
        // Celeborn, also as a plug-in, would otherwise listen on the machine's own address.
        command.envs(["CELEBORN_LOCAL_IP", "CELEBORN_LOCAL_HOSTNAME"].map(|it| (it, "127.0.0.1")));
        command.env("TMPDIR", folder).current_dir(folder);
        command.env("JAVA_TOOL_OPTIONS", format!("-Djava.io.tmpdir={}", folder.display()));
        command.stdin(Stdio::piped()).stdout(log.try_clone().expect("the same file")).stderr(log);
        Self(command.spawn().expect("`sh` starts"))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Waiting closes the input first.
        self.0.wait().ok();
    }
}
