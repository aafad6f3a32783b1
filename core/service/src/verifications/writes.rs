//! What one change of a verification writes. All but the head and the event is the difference
//! between what the two states call for, so it cannot drift from them.

use std::collections::BTreeMap;

use countersign_domain::names::{SocialTaskId, SubjectId};
use countersign_domain::verification::{Event, Verification};

use crate::agents::inbox_item::{InboxItem, InboxKind};
use crate::effects::{Effect, Task, set_timer};
use crate::storage::records::delete;
use crate::storage::store::{COMMIT_WRITES, Expect, Key, Record, Write};
use crate::storage::{blobs, record_keys};

/// Enough to leave room for their effect's own removal.
const SPAWNED_AT_ONCE: usize = COMMIT_WRITES - 1;

/// Writes reserved in each commit: the task link, the author link, and one effect for any links that don't fit.
const LINKS_THAT_MUST_FIT: usize = 3;

/// What a use case adds to the commit of a change.
#[derive(Default)]
pub struct Extras {
    pub writes: Vec<Write>,
    pub effects: Vec<Effect>,
    /// Of the entry in the selection log that is among `writes`.
    pub selection_id: Option<String>,
}

pub fn writes(
    mut before: Option<&mut Verification>,
    after: &mut Verification,
    expect: Expect,
    event: &Event,
    Extras {
        writes: others,
        mut effects,
        ..
    }: Extras,
) -> Vec<Write> {
    let kept = blobs::keys_of(after);
    let mut dropped = before
        .as_deref_mut()
        .map(blobs::keys_of)
        .unwrap_or_default();
    dropped.retain(|key| !kept.contains(key));
    let (before, after, id) = (before.as_deref(), &*after, &after.id);

    let list = if after.deleted {
        record_keys::list::DELETED
    } else {
        record_keys::list::VERIFICATIONS
    };
    let head = Record::of(record_keys::verification(id), after).listed(list, id.as_str());
    let mut writes = vec![
        head.put_if(expect),
        Record::of(record_keys::event(id, event.version), event).put(),
    ];
    writes.extend(others);
    writes.extend(inboxes(before, after));
    writes.extend(board(before, after, event));
    if before.and_then(Verification::next_due) != after.next_due() {
        writes.push(timer(after));
    }
    if let Some(task) = before
        .and_then(open_poll)
        .filter(|task| open_poll(after) != Some(task))
    {
        effects.push(Effect::now(Task::Close {
            task: task.clone(),
            if_all_voted: false,
        }));
    }

    if after.deleted {
        dropped.extend(links(after));
        effects.push(Effect::now(Task::Erase {
            id: id.clone(),
            after: None,
        }));
    }
    if !dropped.is_empty() {
        effects.push(Effect::now(Task::Discard { keys: dropped }));
    }
    let track_record_updates = before
        .map(|before| after.track_record_updates_since(before))
        .unwrap_or_default();
    effects.extend(
        track_record_updates
            .into_iter()
            .map(|update| Effect::now(Task::UpdateTrackRecords(update))),
    );
    if writes.len() + effects.len() > COMMIT_WRITES - LINKS_THAT_MUST_FIT {
        effects = effects
            .chunks(SPAWNED_AT_ONCE)
            .map(|batch| Effect::now(Task::Spawn(batch.to_vec())))
            .collect();
    }
    writes.extend(effects.iter().map(Effect::put));

    let mut links = links_since(before, after);
    let room = COMMIT_WRITES.saturating_sub(writes.len());
    if links.len() > room {
        writes.push(
            Effect::now(Task::Link {
                keys: links.split_off(room.saturating_sub(1)),
            })
            .put(),
        );
    }
    writes.extend(links.into_iter().map(|key| Record::link(key).put()));
    writes
}

pub fn timer(verification: &Verification) -> Write {
    let id = &verification.id;
    set_timer(
        record_keys::timer(id),
        verification.next_due(),
        Task::Timer(id.clone()),
    )
}

/// The lists that the verification is in. The task's and the author's come first, and always fit.
pub fn links(verification: &Verification) -> Vec<Key> {
    let mut seated: Vec<&SubjectId> = verification
        .seats
        .iter()
        .map(|seat| &seat.subject)
        .collect();
    seated.sort_unstable();
    seated.dedup();
    let parties = [&verification.author]
        .into_iter()
        .chain(seated)
        .map(record_keys::party);
    let lists = [record_keys::task(&verification.task_id)]
        .into_iter()
        .chain(parties);
    lists
        .map(|list| Key::new(list, verification.id.as_str()))
        .collect()
}

fn links_since(before: Option<&Verification>, after: &Verification) -> Vec<Key> {
    if after.deleted || before.is_some_and(|before| before.seats.len() == after.seats.len()) {
        return Vec::new();
    }
    let linked = before.map(links).unwrap_or_default();
    links(after)
        .into_iter()
        .filter(|key| !linked.contains(key))
        .collect()
}

fn awaited(verification: &Verification) -> BTreeMap<&SubjectId, InboxItem> {
    let item = |seat| {
        InboxItem::of_stage(
            InboxKind::Seat,
            verification,
            verification.deadline_of(seat),
        )
    };
    verification
        .awaited()
        .map(|seat| (&seat.subject, item(seat)))
        .collect()
}

fn inboxes(before: Option<&Verification>, after: &Verification) -> Vec<Write> {
    let (was, is) = (before.map(awaited).unwrap_or_default(), awaited(after));
    let key = |subject| Key::new(record_keys::inbox(subject), after.id.as_str());
    let gone = was
        .keys()
        .filter(|subject| !is.contains_key(*subject))
        .map(|subject| delete(key(subject)));
    let new = is
        .iter()
        .filter(|(subject, item)| was.get(*subject) != Some(item));
    gone.chain(new.map(|(subject, item)| Record::of(key(subject), item).put()))
        .collect()
}

fn board(before: Option<&Verification>, after: &Verification, event: &Event) -> Option<Write> {
    // Using `created_at` ignores expiry: an auction stays on the board until it is awarded.
    let listed_stage = before
        .filter(|before| before.offer(before.created_at).is_some())
        .map(|it| it.current);
    let key = record_keys::board(&after.id);
    match (listed_stage, after.offer(event.at)) {
        (Some(_), None) => Some(delete(key)),
        (stage, Some(_)) if stage != Some(after.current) => Some(
            Record::link(key)
                .listed(record_keys::list::BOARD, after.id.as_str())
                .put(),
        ),
        _ => None,
    }
}

fn open_poll(verification: &Verification) -> Option<&SocialTaskId> {
    verification
        .open_stage()
        .filter(|stage| !stage.staffed)?
        .method
        .social_task()
}
