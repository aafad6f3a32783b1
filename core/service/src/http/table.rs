//! Every route that all deployments serve.

use countersign_domain::agent::{Agent, AgentChange};
use countersign_domain::ledger::{AmountRequest, LedgerEntry};
use countersign_domain::policy::{Policy, PolicyRequest, RuleRequest, StoredRule};
use countersign_domain::selection::{Selection, SelectionRequest};
use countersign_domain::social::{SocialTaskDocument, TermsRequest, Vote, VoteChange, VoteRequest};
use countersign_domain::verification::{CreateRequest, Document, EditRequest, Event};

use super::Access::{Operator, Overseer, Public, Reader, Writer};
use super::Route;
use super::extract::{SeenBy, WaitQuery};
use super::handlers::{accountability, agents, effects, policies, service, social, verifications};
use crate::agents::inbox_item::InboxItem;
use crate::agents::registration::IssuedKey;
use crate::effects::parked::ParkedEffect;
use crate::social::query::Query;
use crate::verifications::read::Filter;

pub fn routes() -> Vec<Route> {
    let social = social_routes().into_iter().map(Route::enveloped).collect();
    [
        service_routes(),
        verification_routes(),
        agent_routes(),
        policy_routes(),
        accountability_routes(),
        effect_routes(),
        social,
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn service_routes() -> Vec<Route> {
    vec![
        Route::new("health", "GET /health", Public, service::health)
            .says("Whether the service can reach its store")
            .gives::<service::Health>(),
        Route::new("info", "GET /info", Reader, service::info)
            .says("The version, the WebSocket's URL, the limits, and who is calling")
            .gives::<service::Info>(),
        Route::new("openapi", "GET /openapi.json", Public, service::openapi)
            .says("This document")
            .serves("application/json"),
        Route::new("review_page", "GET /", Public, super::page::serve)
            .says("The review page")
            .serves("text/html"),
    ]
}

fn verification_routes() -> Vec<Route> {
    use verifications::*;
    vec![
        Route::new("create_verification", "POST /verifications", Writer, create)
            .says("Hand in work to be verified")
            .query::<WaitQuery>()
            .takes::<CreateRequest>()
            .creates::<Document>(),
        Route::new("list_verifications", "GET /verifications", Reader, list)
            .says("List verifications, newest first")
            .query::<Filter>()
            .lists::<Document>(),
        Route::new("list_by_task", "GET /verifications/task/{*task_id}", Reader, list_by_task)
            .says("List a task's verifications, oldest first")
            .lists::<Document>(),
        Route::new("get_verification", "GET /verifications/{verification_id}", Reader, get)
            .says("Read a verification")
            .query::<WaitQuery>()
            .query::<SeenBy>()
            .gives::<Document>(),
        Route::new("update_verification", "PUT /verifications/{verification_id}", Writer, update)
            .says("Change the fields that may change, or add pending seats")
            .takes::<EditRequest>()
            .gives::<Document>(),
        Route::new("delete_verification", "DELETE /verifications/{verification_id}", Writer, delete)
            .says("Erase the work and the outputs; the history stays. Under a policy, only the operator may"),
        Route::new("get_history", "GET /verifications/{verification_id}/history", Reader, history)
            .says("List a verification's events, oldest first")
            .lists::<Event>(),
        Route::new(
            "submit_result",
            "POST /verifications/{verification_id}/submit-result",
            Writer,
            submit_result,
        )
        .says("Answer, or report progress")
        .takes::<ResultRequest>()
        .gives::<Document>(),
        Route::new("claim", "POST /verifications/{verification_id}/claim", Writer, claim)
            .says("Take a free seat of a job")
            .takes::<Acting>()
            .gives::<Document>(),
        Route::new("decline", "POST /verifications/{verification_id}/decline", Writer, decline)
            .says("Give up a seat")
            .once()
            .takes::<Acting>()
            .gives::<Document>(),
        Route::new("bid", "POST /verifications/{verification_id}/bids", Writer, bid)
            .says("Make a sealed bid")
            .takes::<BidRequest>()
            .gives::<Document>(),
        Route::new("cancel", "POST /verifications/{verification_id}/cancel", Writer, cancel)
            .says("Cancel an open verification")
            .gives::<Document>(),
    ]
}

fn agent_routes() -> Vec<Route> {
    use agents::*;
    vec![
        Route::new("list_agents", "GET /agents", Reader, list)
            .says("List agents by name")
            .lists::<Agent>(),
        Route::new("get_agent", "GET /agents/{subject_id}", Reader, get)
            .says("Read an agent")
            .gives::<Agent>(),
        Route::new("put_agent", "PUT /agents/{subject_id}", Writer, put)
            .says("Register an agent, or change the fields given")
            .takes::<AgentChange>()
            .gives::<Agent>(),
        Route::new(
            "delete_agent",
            "DELETE /agents/{subject_id}",
            Operator,
            delete,
        )
        .says("Remove an agent and its keys"),
        Route::new(
            "create_key",
            "POST /agents/{subject_id}/keys",
            Operator,
            create_key,
        )
        .says("Issue a key, which is shown once")
        .creates::<IssuedKey>(),
        Route::new(
            "revoke_key",
            "DELETE /agents/{subject_id}/keys/{key_id}",
            Operator,
            revoke_key,
        )
        .says("Revoke a key"),
        Route::new("get_inbox", "GET /agents/{subject_id}/inbox", Reader, inbox)
            .says("List what awaits an agent")
            .query::<WaitQuery>()
            .lists::<InboxItem>(),
        Route::new("select", "POST /selections", Writer, select)
            .says("Rank verifiers by their selection score")
            .takes::<SelectionRequest>()
            .gives::<Selection>()
            .once(),
        Route::new("list_selections", "GET /selections", Overseer, selections)
            .says("List selections, newest first")
            .lists::<Selection>(),
    ]
}

fn policy_routes() -> Vec<Route> {
    use policies::*;
    vec![
        Route::new("list_policies", "GET /policies", Overseer, list_policies)
            .says("List policies")
            .lists::<Policy>(),
        Route::new("get_policy", "GET /policies/{name}", Overseer, get_policy)
            .says("Read a policy")
            .gives::<Policy>(),
        Route::new("put_policy", "PUT /policies/{name}", Operator, put_policy)
            .says("Store the next version of a policy")
            .takes::<PolicyRequest>()
            .gives::<Policy>(),
        Route::new(
            "delete_policy",
            "DELETE /policies/{name}",
            Operator,
            delete_policy,
        )
        .says("Remove a policy"),
        Route::new("list_rules", "GET /rules", Overseer, list_rules)
            .says("List rules")
            .lists::<StoredRule>(),
        Route::new("get_rule", "GET /rules/{id}", Overseer, get_rule)
            .says("Read a rule")
            .gives::<StoredRule>(),
        Route::new("put_rule", "PUT /rules/{id}", Operator, put_rule)
            .says("Store a rule for social tasks")
            .takes::<RuleRequest>()
            .gives::<StoredRule>(),
        Route::new("delete_rule", "DELETE /rules/{id}", Operator, delete_rule)
            .says("Remove a rule"),
    ]
}

fn accountability_routes() -> Vec<Route> {
    use accountability::*;
    let moves_credits = |route: Route| route.takes::<AmountRequest>().gives::<Agent>().once();
    vec![
        moves_credits(Route::new(
            "credit",
            "POST /agents/{subject_id}/credit",
            Operator,
            credit,
        ))
        .says("Add to an agent's balance"),
        moves_credits(Route::new(
            "slash",
            "POST /agents/{subject_id}/slash",
            Operator,
            slash,
        ))
        .says("Take from an agent's stake, locked or not"),
        moves_credits(Route::new(
            "stake",
            "POST /agents/{subject_id}/stake",
            Writer,
            stake,
        ))
        .says("Move credits from the balance to the stake"),
        moves_credits(Route::new(
            "unstake",
            "POST /agents/{subject_id}/unstake",
            Writer,
            unstake,
        ))
        .says("Move credits that are not locked back to the balance"),
        Route::new(
            "get_ledger",
            "GET /agents/{subject_id}/ledger",
            Reader,
            ledger,
        )
        .says("List an agent's movements of credits, oldest first")
        .lists::<LedgerEntry>(),
        Route::new(
            "dispute",
            "POST /verifications/{verification_id}/dispute",
            Writer,
            dispute,
        )
        .says("Dispute a provisional verdict, which takes the bond")
        .takes::<DisputeRequest>()
        .gives::<Document>()
        .once(),
        Route::new(
            "vote_in_dispute",
            "POST /verifications/{verification_id}/dispute/votes",
            Writer,
            vote_in_dispute,
        )
        .says("Vote as a juror")
        .takes::<JuryVoteRequest>()
        .gives::<Document>(),
        Route::new(
            "rule",
            "POST /verifications/{verification_id}/ruling",
            Operator,
            rule,
        )
        .says("Decide a provisional or disputed verdict; on a final one, only correct reputations")
        .takes::<RulingRequest>()
        .gives::<Document>()
        .once(),
        Route::new(
            "audit",
            "POST /verifications/{verification_id}/audit",
            Operator,
            audit,
        )
        .says("Record the true answer, for track records")
        .takes::<AuditRequest>()
        .gives::<Document>(),
    ]
}

fn effect_routes() -> Vec<Route> {
    use effects::*;
    vec![
        Route::new("list_parked_effects", "GET /effects/parked", Overseer, list)
            .says("List effects that kept failing")
            .lists::<ParkedEffect>(),
        Route::new(
            "retry_parked_effects",
            "POST /effects/parked/retry",
            Operator,
            retry,
        )
        .says("Try one parked effect again now, or all")
        .takes::<RetryRequest>()
        .gives::<Retried>(),
        Route::new(
            "delete_parked_effect",
            "DELETE /effects/parked/{effect_id}",
            Operator,
            delete,
        )
        .says("Give up a parked call to the outside"),
    ]
}

fn social_routes() -> Vec<Route> {
    use social::*;
    let new_task = |name, line| {
        let route =
            Route::new(name, line, Writer, create_task).says("Put a question to invited voters");
        route
            .takes::<TermsRequest>()
            .gives::<SocialTaskDocument>()
            .once()
    };
    let new_vote = |name, line| {
        Route::new(name, line, Writer, cast)
            .says("Vote")
            .takes::<VoteRequest>()
            .gives::<Vote>()
            .once()
    };
    vec![
        new_task("create_social_task", "POST /social_tasks"),
        new_task("create_new_social_task", "POST /create_new_social_task"),
        Route::new(
            "query_social_tasks",
            "POST /social_tasks/query",
            Reader,
            query_tasks,
        )
        .says("Find social tasks by equal fields, newest first")
        .takes::<Query>()
        .lists::<SocialTaskDocument>(),
        Route::new(
            "get_social_task",
            "GET /social_tasks/{social_task_id}",
            Reader,
            get_task,
        )
        .says("Read a social task")
        .query::<WaitQuery>()
        .gives::<SocialTaskDocument>(),
        Route::new(
            "update_social_task",
            "PUT /social_tasks/{social_task_id}",
            Writer,
            update_task,
        )
        .says("Change an open social task")
        .takes::<TermsRequest>()
        .gives::<SocialTaskDocument>(),
        Route::new(
            "delete_social_task",
            "DELETE /social_tasks/{social_task_id}",
            Writer,
            delete_task,
        )
        .says("Remove an open social task and its votes")
        .gives::<Deleted>(),
        Route::new(
            "start_evaluation",
            "GET /start_evaluation/{social_task_id}",
            Writer,
            start_evaluation,
        )
        .says("Close a social task now")
        .gives::<SocialTaskDocument>(),
        new_vote("create_vote", "POST /votes"),
        new_vote("create_new_vote", "POST /create_new_vote"),
        Route::new("query_votes", "POST /votes/query", Reader, query_votes)
            .says("Find votes by equal fields")
            .takes::<Query>()
            .lists::<Vote>(),
        Route::new(
            "list_votes",
            "GET /votes/social_task/{social_task_id}",
            Reader,
            list_votes,
        )
        .says("List a social task's votes")
        .lists::<Vote>(),
        Route::new("get_vote", "GET /votes/{vote_id}", Reader, get_vote)
            .says("Read a vote")
            .gives::<Vote>(),
        Route::new("update_vote", "PUT /votes/{vote_id}", Writer, update_vote)
            .says("Change a vote while its task is open")
            .takes::<VoteChange>()
            .gives::<Vote>(),
        Route::new(
            "delete_vote",
            "DELETE /votes/{vote_id}",
            Writer,
            delete_vote,
        )
        .says("Withdraw a vote while its task is open")
        .gives::<Deleted>(),
    ]
}
