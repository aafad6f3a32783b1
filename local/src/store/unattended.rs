//! What happens while no effect runs, as after a restart. A server's runner is too quick to show it.

use std::sync::Arc;
use std::time::Duration;

use countersign_core::app::effects::Lane;
use countersign_core::app::store::{Range, Store};
use countersign_core::app::{Action, App, Idempotency, Settings, Viewer, now};
use countersign_core::connect;
use countersign_core::domain::caller::Caller;
use countersign_core::domain::json::Json;
use countersign_core::domain::names::VerificationId;
use serde_json::{Value, json};

use super::sqlite::Sqlite;

struct Unattended {
    app: App,
    store: Arc<Sqlite>,
    _folder: tempfile::TempDir,
}

fn parsed<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

impl Unattended {
    fn start() -> Self {
        connect::use_ring();
        let folder = tempfile::tempdir().unwrap();
        let store = Arc::new(Sqlite::open(&folder.path().join("store.db")).unwrap());
        let errands = connect::errands(Arc::new(connect::Environment));
        Self {
            app: App::new(store.clone(), Settings { errands, ..Settings::default() }),
            store,
            _folder: folder,
        }
    }

    async fn run(&self, lane: Lane) {
        for effect in self.store.scan(&Range::first(lane.list(), 100)).await.unwrap() {
            self.app.run_effect(&effect.key).await.unwrap();
        }
    }

    async fn open_vote(&self, subjects: &[&str], deadline: Value) -> VerificationId {
        let plan = json!({"stages": [{"method": "vote", "subjects": subjects}]});
        let request = parsed(json!({"work": 1, "plan": plan, "deadline": deadline}));
        let made = self.app.create(&Caller::Operator, &request, &Idempotency::default()).await.unwrap();
        self.run(Lane::Internal).await;
        made.value.id
    }

    async fn read(&self, id: &VerificationId) -> Value {
        json!(self.app.read(&Viewer::Everything, id, Duration::ZERO).await.unwrap())
    }
}

#[tokio::test]
async fn a_request_that_comes_before_a_late_timer_counts_the_ballots() {
    let (service, deadline) = (Unattended::start(), now().after(Duration::from_secs(5)));
    let id = service.open_vote(&["ann", "bob", "cy"], json!(deadline)).await;
    let task = service.read(&id).await["stages"][0]["social_task_id"].take();
    for voter in ["ann", "bob"] {
        let ballot =
            json!({"social_task_id": task, "submitter_subject_id": voter, "vote_data": {"choice": "fail"}});
        service.app.cast_vote(&Caller::Operator, &parsed(ballot), &Idempotency::default()).await.unwrap();
    }
    tokio::time::sleep(now().until(deadline)).await;

    service.app.apply(&Caller::Operator, &id, &Action::Edit(Json::empty_object())).await.unwrap();
    assert_eq!(service.read(&id).await["status"], "failed");
}

#[tokio::test]
async fn a_vote_does_not_wait_for_a_judge_that_was_removed() {
    let (service, judge) = (Unattended::start(), "judge".parse().unwrap());
    let fields =
        json!({"role": "verifier", "judge": {"base_url": "http://127.0.0.1:9/v1", "model": "never-called"}});
    service.app.put_agent(&Caller::Operator, &judge, &parsed(fields)).await.unwrap();
    let id = service.open_vote(&["judge"], Value::Null).await;
    service.app.delete_agent(&judge).await.unwrap();

    service.run(Lane::Judges).await;
    service.run(Lane::Internal).await;
    assert_eq!(service.read(&id).await["status"], "inconclusive");
}
