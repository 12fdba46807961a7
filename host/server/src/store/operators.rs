//! Uploaded operators and their versions.

use std::collections::HashSet;

use rillgate_model::state::StateKind;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Json, Outlasts, Store, execute, records, rows};
use crate::problem::Result;

/// One upload of an operator. It never changes.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = OperatorVersion)]
pub(crate) struct Version {
    pub(crate) name: String,
    /// From 1.
    pub(crate) version: u32,
    pub(crate) sha256: String,
    pub(crate) bytes: usize,
    pub(crate) uploaded_at: String,
}

/// What an operator says of itself when it is given no configuration.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub(crate) struct Described {
    pub(crate) description: Option<Outline>,
    /// Why there is no description. An operator that needs configuration has none.
    pub(crate) description_error: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub(crate) struct Outline {
    pub(crate) inputs: Vec<InputOutline>,
    pub(crate) outputs: Vec<String>,
    pub(crate) states: Vec<StateOutline>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub(crate) struct InputOutline {
    pub(crate) name: String,
    /// The fields that it reads.
    pub(crate) fields: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub(crate) struct StateOutline {
    pub(crate) name: String,
    /// `value`, `list`, `map` or `broadcast`.
    #[schema(value_type = String)]
    pub(crate) kind: StateKind,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Upload {
    #[serde(flatten)]
    pub(crate) version: Version,
    #[serde(flatten)]
    pub(crate) described: Described,
}

impl Store {
    /// Stores `upload` under the next number, unless it equals the latest version. Returns the
    /// version that it is, and whether that is new.
    pub(crate) fn add_upload(&self, mut upload: Upload) -> Result<(Version, bool)> {
        self.write(Outlasts::PowerCut, |db| {
            let name = upload.version.name.clone();
            let sql = "SELECT record, deleted FROM operators WHERE name = ?
                       ORDER BY version DESC LIMIT 1";
            let read = |row: &rusqlite::Row| Ok((super::record::<Version>(row, 0)?, row.get(1)?));
            upload.version.version = match rows(db, sql, [&name], read)?.pop() {
                Some((latest, false)) if latest.sha256 == upload.version.sha256 => {
                    return Ok((latest, false));
                }
                latest => latest.map_or(1, |(latest, _)| latest.version + 1),
            };
            let sql = "INSERT INTO operators (name, version, record) VALUES (?, ?, ?)";
            execute(db, sql, (&name, upload.version.version, Json(&upload)))?;
            Ok((upload.version, true))
        })
    }

    pub(crate) fn operator_names(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT name FROM operators WHERE NOT deleted ORDER BY name";
        self.read(|db| rows(db, sql, [], |row| row.get(0)))
    }

    /// Newest first.
    pub(crate) fn uploads(&self, name: &str) -> Result<Vec<Upload>> {
        let sql = "SELECT record FROM operators WHERE name = ? AND NOT deleted
                   ORDER BY version DESC";
        self.read(|db| records(db, sql, [name]))
    }

    /// Each operator that a job's current revision uses, with that job's name.
    pub(crate) fn operator_uses(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT DISTINCT pin.value ->> 'operator' AS operator, jobs.name FROM jobs
                   JOIN revisions ON job = jobs.id AND number = jobs.record ->> 'revision'
                   JOIN json_each(revisions.record, '$.components') AS pin
                   WHERE operator IS NOT NULL ORDER BY jobs.name";
        self.read(|db| rows(db, sql, [], |row| row.try_into()))
    }

    pub(crate) fn delete_operator(&self, name: &str) -> Result<()> {
        let sql = "UPDATE operators SET deleted = 1 WHERE name = ?";
        self.write(Outlasts::PowerCut, |db| execute(db, sql, [name]).map(drop))
    }

    /// The digests of the components that an operator or any revision needs.
    pub(crate) fn needed_components(&self) -> Result<HashSet<String>> {
        let sql = "SELECT record ->> 'sha256' FROM operators WHERE NOT deleted UNION
                   SELECT pin.value ->> 'sha256'
                   FROM revisions, json_each(revisions.record, '$.components') AS pin";
        self.read(|db| rows(db, sql, [], |row| row.get(0))).map(HashSet::from_iter)
    }
}
