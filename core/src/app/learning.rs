//! Updating track records. A lesson is learned in the commit that removes its effect, so once.

use super::agents::Amendment;
use super::effects::{Effect, Task};
use super::records::{Stored, unchanged};
use super::store::{Range, Record, Write};
use super::{App, Result, keys};
use crate::domain::names::SubjectId;
use crate::domain::track::Pool;
use crate::domain::verification::{JuryBallot, Lesson, Pupils};

const JURORS_PER_COMMIT: usize = 50;

impl App {
    pub(super) async fn pool(&self, name: &str) -> Result<Option<Stored<Pool>>> {
        self.load(&keys::pool(name)).await
    }

    pub(super) async fn learn(&self, lesson: &Lesson, done: Write) -> Result<()> {
        let mut writes = vec![done];
        let answers = self.answers_of(lesson, &mut writes).await?;
        let mut pupils = self.pupils(&answers).await?;
        // Only a registered agent has a record to keep, and other lessons need not wait for their turn.
        if lesson.pool.is_none() && !pupils.iter().any(Amendment::is_registered) {
            return self.commit(writes).await;
        }
        let _turn = self.turns.take("accounts").await;
        pupils = self.pupils(&answers).await?;
        let read = match &lesson.pool {
            Some((name, _)) => self.pool(name).await?,
            None => None,
        };
        let mut pool = read.as_ref().map(|it| it.value).unwrap_or_default();
        let known: Vec<_> = pupils
            .iter()
            .zip(&answers)
            .map(|(it, (_, answer))| (it.record.agent.track_record, *answer))
            .collect();
        if let Some(belief) = lesson.belief(&known, &mut pool) {
            pupils
                .iter_mut()
                .zip(&answers)
                .for_each(|(pupil, (_, answer))| pupil.record.agent.learn(*answer, belief));
            writes.extend(Amendment::writes_of(pupils.into_iter().filter(Amendment::is_registered)));
        }
        writes.extend(
            lesson.pool.iter().map(|(name, _)| Record::of(keys::pool(name), &pool).put_if(unchanged(&read))),
        );
        self.commit(writes).await
    }

    async fn pupils(&self, answers: &[(SubjectId, bool)]) -> Result<Vec<Amendment>> {
        futures_util::future::try_join_all(answers.iter().map(|(subject, _)| self.amend(subject))).await
    }

    /// A large jury is taken a page at a time; `writes` gets the effect for the next.
    async fn answers_of(&self, lesson: &Lesson, writes: &mut Vec<Write>) -> Result<Vec<(SubjectId, bool)>> {
        let (verification_id, round, after) = match lesson.pupils.clone() {
            Pupils::Seats(answers) => return Ok(answers),
            Pupils::Jury { verification_id, round, after } => (verification_id, round, after),
        };
        let page = self
            .store
            .range(&Range { after, ..Range::first(keys::jury(&verification_id, round), JURORS_PER_COMMIT) })
            .await?;
        if let Some(last) = page.get(JURORS_PER_COMMIT - 1) {
            let pupils = Pupils::Jury { verification_id, round, after: Some(last.key.sort.clone()) };
            writes.push(Effect::now(Task::Learn(Lesson { pupils, ..lesson.clone() })).put());
        }
        page.iter()
            .map(|record| record.read::<JuryBallot>().map(|it| (it.value.juror, it.value.supports_worker)))
            .collect()
    }
}
