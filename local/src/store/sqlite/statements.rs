//! The SQL that changes the file.

use countersign_core::clock::system_time;
use countersign_core::storage::store::{Expect, Record, Revision, Write};
use countersign_domain::time::Time;
use rusqlite::{CachedStatement, Connection, OptionalExtension, TransactionBehavior, params};

const SWEPT_AT_ONCE: usize = 1000;

const REVISION: &str = "SELECT revision FROM records WHERE partition = ?1 AND sort = ?2";
const PUT: &str = "
    INSERT INTO records (partition, sort, revision, format, list, position, expires_at, body)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
    ON CONFLICT (partition, sort) DO UPDATE
    SET revision = ?3, format = ?4, list = ?5, position = ?6, expires_at = ?7, body = ?8";
/// An index is rewritten whenever its columns are set, even to what they hold.
const PUT_IN_PLACE: &str = "
    UPDATE records SET revision = ?3, format = ?4, body = ?8
    WHERE partition = ?1 AND sort = ?2 AND +list IS ?5 AND +position IS ?6 AND +expires_at IS ?7";
const DELETE: &str = "DELETE FROM records WHERE partition = ?1 AND sort = ?2";
const SWEEP: &str = "DELETE FROM records WHERE rowid IN (SELECT rowid FROM records WHERE expires_at <= ?1 LIMIT ?2)";

/// Removes some expired records, and says whether there may be more.
pub fn sweep(connection: &Connection) -> rusqlite::Result<bool> {
    Ok(connection.execute(SWEEP, [system_time().micros(), SWEPT_AT_ONCE as i64])? == SWEPT_AT_ONCE)
}

/// Says which commits had their preconditions hold. Each is checked whole before any of it is written.
pub fn write_batch<'a>(
    connection: &mut Connection,
    commits: impl Iterator<Item = &'a [Write]>,
) -> rusqlite::Result<Vec<bool>> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let admitted = {
        let mut statements = Statements::of(&transaction)?;
        commits
            .map(|writes| statements.make(writes))
            .collect::<rusqlite::Result<_>>()?
    };
    transaction.commit().map(|()| admitted)
}

struct Statements<'a> {
    revision: CachedStatement<'a>,
    put: CachedStatement<'a>,
    put_in_place: CachedStatement<'a>,
    delete: CachedStatement<'a>,
}

impl<'a> Statements<'a> {
    fn of(connection: &'a Connection) -> rusqlite::Result<Self> {
        Ok(Self {
            revision: connection.prepare_cached(REVISION)?,
            put: connection.prepare_cached(PUT)?,
            put_in_place: connection.prepare_cached(PUT_IN_PLACE)?,
            delete: connection.prepare_cached(DELETE)?,
        })
    }

    fn make(&mut self, writes: &[Write]) -> rusqlite::Result<bool> {
        for write in writes
            .iter()
            .filter(|write| write.expect() != Expect::Anything)
        {
            let key = write.key();
            let found = self
                .revision
                .query_row([&key.partition, &key.sort], |row| row.get(0).map(Revision));
            if !write.expect().admits(found.optional()?) {
                return Ok(false);
            }
        }
        writes
            .iter()
            .try_for_each(|write| self.apply(write))
            .map(|()| true)
    }

    fn apply(&mut self, write: &Write) -> rusqlite::Result<()> {
        match write {
            Write::Put(
                Record {
                    key,
                    revision,
                    format,
                    body,
                    index,
                    expires_at,
                },
                expect,
            ) => {
                let (list, position) = index
                    .as_ref()
                    .map(|place| (&place.partition, &place.sort))
                    .unzip();
                let expiry = expires_at.map(Time::micros);
                let values = params![
                    key.partition,
                    key.sort,
                    revision.0,
                    format,
                    list,
                    position,
                    expiry,
                    body
                ];
                if matches!(expect, Expect::Revision(_)) && self.put_in_place.execute(values)? == 1
                {
                    return Ok(());
                }
                self.put.execute(values).map(drop)
            }
            Write::Delete(key, _) => self.delete.execute([&key.partition, &key.sort]).map(drop),
            Write::Check(..) => Ok(()),
        }
    }
}
