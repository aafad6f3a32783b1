//! What happens while no effect runs, as after a restart. A server's runner is too quick to show it.

use std::time::Duration;

use countersign_checks::json::Json;
use countersign_core::clock::system_time;
use countersign_core::effects::Lane;
use countersign_domain::agent::Caller;
use countersign_domain::ledger::Movement;
use countersign_domain::verification::Command;
use serde_json::{Value, json};

use super::{Unattended, parsed};

#[tokio::test]
async fn a_request_that_comes_before_a_late_timer_counts_the_ballots() {
    let (service, deadline) = (
        Unattended::start(),
        system_time().after(Duration::from_secs(5)),
    );
    let id = service
        .open_vote(&["ann", "bob", "cy"], json!(deadline))
        .await;
    for voter in ["ann", "bob"] {
        service.vote(&id, voter, "fail").await;
    }
    tokio::time::sleep(system_time().until(deadline)).await;

    service
        .apply(&id, Command::Edit(Json::empty_object()))
        .await
        .unwrap();
    assert_eq!(service.read(&id).await["status"], "failed");
}

#[tokio::test]
async fn a_vote_does_not_wait_for_a_judge_that_was_removed() {
    let (service, judge) = (Unattended::start(), "judge".parse().unwrap());
    let fields = json!({"role": "verifier", "judge": {"base_url": "http://127.0.0.1:9/v1", "model": "never-called"}});
    service
        .app
        .agents
        .put_agent(&Caller::Operator, &judge, &parsed(fields))
        .await
        .unwrap();
    let id = service.open_vote(&["judge"], Value::Null).await;
    service
        .app
        .agents
        .delete_agent(Caller::Operator.operator_right().unwrap(), &judge)
        .await
        .unwrap();

    service.run(Lane::Judges).await;
    service.run(Lane::Internal).await;
    assert_eq!(service.read(&id).await["status"], "inconclusive");
}

#[tokio::test]
async fn an_agent_that_gets_past_the_routes_still_cannot_credit_itself() {
    let (service, name) = (Unattended::start(), "ann".parse().unwrap());
    let agent = service
        .app
        .agents
        .put_agent(&Caller::Operator, &name, &parsed(json!({})))
        .await
        .unwrap();
    let (caller, amount, once) = (
        Caller::Agent(agent.into()),
        parsed(json!({"amount": 9})),
        Default::default(),
    );

    let credited = service
        .app
        .ledger
        .move_credits(&caller, &name, Movement::Credit, &amount, &once)
        .await;

    assert!(credited.unwrap_err().to_string().contains("the operator's"));
}
