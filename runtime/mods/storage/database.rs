//! The storage file: one SQLite table, with a format version.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, params};

use modloom_content::{Diagnostic, Name};

use super::Changes;

/// SQLite's `application_id`, which spells `MLOM`, and its `user_version`.
const APPLICATION: i32 = 0x4d4c_4f4d;
const VERSION: i32 = 1;
/// How long to wait for a process that is just ending.
const PATIENCE: Duration = Duration::from_millis(500);

pub(super) struct Database {
    connection: Connection,
    path: PathBuf,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let failed = |cause| failure("open", path, &cause);
        if let Some(folder) = path.parent() {
            // If this fails, so does opening the file, with a better message.
            std::fs::create_dir_all(folder).ok();
        }
        let connection = Connection::open(path).map_err(failed)?;
        // Reads are served from memory, so a second process would work from stale values and
        // overwrite new ones.
        connection.busy_timeout(PATIENCE).map_err(failed)?;
        connection
            .execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            .map_err(failed)?;
        let header = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
            FROM pragma_application_id, pragma_user_version";
        let found = connection
            .query_row(header, [], |row| <(i32, i32, i32)>::try_from(row))
            .map_err(failed)?;
        let refused =
            |why| Diagnostic::error(format!("{} {why}, and is left as it is", path.display()));
        let setup = match found {
            (APPLICATION, VERSION, _) => String::new(),
            (APPLICATION, version, _) => {
                return Err(refused(format!(
                    "has version {version} of the storage format, but this is {VERSION}"
                ))
                .with_help("use a newer Modloom"));
            }
            (0, 0, 0) => schema(),
            _ => return Err(refused("is another program's database".into())),
        };
        connection
            .execute_batch(&format!("{setup} COMMIT"))
            .map_err(failed)?;
        Ok(Self {
            connection,
            path: path.into(),
        })
    }

    /// The bytes of a new file with these entries.
    pub fn image_of(entries: &Changes) -> Result<Vec<u8>, Diagnostic> {
        let path = Path::new("of the backup");
        let failed = |cause| failure("make", path, &cause);
        let connection = Connection::open_in_memory().map_err(failed)?;
        connection.execute_batch(&schema()).map_err(failed)?;
        let mut database = Self {
            connection,
            path: path.into(),
        };
        database.write(entries)?;
        Ok(database
            .connection
            .serialize(rusqlite::MAIN_DB)
            .map_err(failed)?
            .to_vec())
    }

    /// Calls `found` with the mod, the key and the value of every entry.
    pub fn read(&self, mut found: impl FnMut(Name, String, Arc<[u8]>)) -> Result<(), Diagnostic> {
        let failed = |cause| failure("read", &self.path, &cause);
        let mut statement = self
            .connection
            .prepare("SELECT mod, key, value FROM entries")
            .map_err(failed)?;
        let rows = statement.query_map([], |row| <(String, String, Vec<u8>)>::try_from(row));
        for row in rows.map_err(failed)? {
            let (package, key, value) = row.map_err(failed)?;
            found(package.into(), key, value.into());
        }
        Ok(())
    }

    /// Whether the file has been deleted. What is written to it then is lost without an error.
    pub fn is_gone(&self) -> bool {
        !self.path.exists()
    }

    /// Makes a deleted file again, empty.
    pub fn remake(&mut self) -> Result<(), Diagnostic> {
        // The old connection closes first, because it takes its journal with it.
        self.connection =
            Connection::open_in_memory().map_err(|cause| failure("open", &self.path, &cause))?;
        *self = Self::open(&self.path)?;
        Ok(())
    }

    /// Writes all of the changes, or none.
    pub fn write(&mut self, changes: &Changes) -> Result<(), Diagnostic> {
        let written = self.connection.transaction().and_then(|transaction| {
            let mut set = transaction.prepare("REPLACE INTO entries VALUES (?, ?, ?)")?;
            let mut delete =
                transaction.prepare("DELETE FROM entries WHERE mod = ? AND key = ?")?;
            for ((package, key), value) in changes {
                match value {
                    Some(value) => set.execute(params![&**package, key, &**value])?,
                    None => delete.execute(params![&**package, key])?,
                };
            }
            // The statements borrow the transaction.
            drop(set);
            drop(delete);
            transaction.commit()
        });
        written.map_err(|cause| failure("write", &self.path, &cause))
    }
}

/// The statements that set up an empty file.
fn schema() -> String {
    format!(
        "PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION};
        CREATE TABLE entries (mod TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (mod, key));"
    )
}

fn failure(verb: &str, path: &Path, cause: &rusqlite::Error) -> Diagnostic {
    let error = Diagnostic::error(format!(
        "cannot {verb} the storage file {}: {cause}",
        path.display()
    ));
    match cause.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => {
            error.with_help("another Modloom is using it; stop that, or name another file")
        }
        _ => error,
    }
}
