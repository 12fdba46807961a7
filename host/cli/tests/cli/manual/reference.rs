//! The manual names every command, flag and key, and its links lead somewhere.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::{pages, text};
use crate::recovery::rig::files_in;
use crate::support::{commands_and_flags, repository};

/// Their members are named by the user.
const OPEN_TABLES: [&str; 8] =
    ["sources", "operators", "sinks", "inputs", "types", "aggregates", "routes", "properties"];

/// Each word of the docs that stands in code.
fn words_in_code() -> BTreeSet<String> {
    let docs =
        String::from_iter(pages().iter().filter(|it| it.starts_with("docs/")).map(|it| text(it)));
    let code = docs.replace("```", "`");
    let is_within = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let spans = code.split('`').skip(1).step_by(2);
    spans.flat_map(|span| span.split(move |c| !is_within(c))).map(str::to_owned).collect()
}

#[test]
fn every_command_and_flag_is_named() {
    let named = words_in_code();
    for line in commands_and_flags() {
        assert!(named.contains(line.rsplit(' ').next().unwrap()), "rillgate {line}");
    }
}

fn keys(setting: &Value, is_open: bool, found: &mut BTreeSet<String>) {
    setting.as_array().into_iter().flatten().for_each(|item| keys(item, false, found));
    for (key, member) in setting.as_object().into_iter().flatten() {
        found.extend((!is_open).then(|| key.clone()));
        keys(member, !is_open && OPEN_TABLES.contains(&key.as_str()), found);
    }
}

/// Between them, the releases' jobs have every key.
#[test]
fn every_key_of_a_job_is_named() {
    let (named, mut found) = (words_in_code(), BTreeSet::new());
    let files = files_in(&repository("releases"));
    for job in files.keys().filter(|file| file.extension() == Some("toml".as_ref())) {
        keys(&toml::from_str(&text(job.to_str().unwrap())).unwrap(), false, &mut found);
    }
    assert!(found.len() > 100);
    // The other is a setting of the tests' own operator.
    assert_eq!(Vec::from_iter(found.difference(&named)), ["event_timer"]);
}

/// As GitHub makes them of headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter_map(|line| Some(line.strip_prefix('#')?.split_once(' ')?.1));
    let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_');
    let anchor = |heading: &str| String::from_iter(heading.chars().filter(is_kept));
    headings.map(|heading| anchor(heading).to_lowercase().replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let mut links = 0;
    for page in pages() {
        let prose = String::from_iter(text(&page).replace("```", "`").split('`').step_by(2));
        let targets = prose.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let beside = Path::new(&page).with_file_name(file).display().to_string();
            let file = if file.is_empty() { &page } else { &beside };
            assert!(repository(file).exists(), "{page}: {target}");
            let leads = anchor.is_empty() || anchors(&text(file)).iter().any(|it| it == anchor);
            assert!(leads, "{page}: {target}");
            links += 1;
        }
    }
    assert!(links > 100);
}
