//! Starting the server when its user logs in.

use super::{Content, Setting, invocation};
use anyhow::Result;

/// The file, and what to do about it once it is written.
pub fn start_at_login() -> Result<(Setting, &'static str)> {
    let ((program, variables), home) = (invocation()?, std::env::home_dir().unwrap_or_default());
    let words = variables.into_iter().map(|(name, value)| format!("{name}={value}"));
    let words: Vec<String> = ["/usr/bin/env".into()]
        .into_iter()
        .chain(words)
        .chain([program])
        .chain(["serve", "--no-open", "--detached"].map(String::from))
        .collect();
    let (file, text, advice) = if cfg!(target_os = "macos") {
        let words: String = words
            .iter()
            .map(|word| format!("<string>{}</string>", word.replace('&', "&amp;").replace('<', "&lt;")))
            .collect();
        let text = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n<key>Label</key><string>sightline</string>\n\
             <key>ProgramArguments</key><array>{words}</array>\n<key>RunAtLoad</key><true/>\n</dict></plist>\n"
        );
        (home.join("Library/LaunchAgents/sightline.plist"), text, "It takes effect at the next login.")
    } else {
        let quoted = words
            .iter()
            .map(|word| format!("{word:?}").replace('%', "%%").replace('$', "$$"))
            .collect::<Vec<_>>()
            .join(" ");
        let text = format!(
            "[Unit]\nDescription=Sightline\n\n[Service]\nExecStart={quoted}\nKillMode=mixed\nRestart=on-failure\n\n[Install]\nWantedBy=default.target\n"
        );
        let folder = crate::setting("XDG_CONFIG_HOME").map_or(home.join(".config"), Into::into);
        (
            folder.join("systemd/user/sightline.service"),
            text,
            "Turn it on with `systemctl --user enable --now sightline`.",
        )
    };
    Ok((Setting { file, content: Content::Whole(text) }, advice))
}
