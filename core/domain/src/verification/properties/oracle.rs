//! Whether a stage has earned its pass, worked out from the plan as the manual states it.

use serde_json::{Value, json};

use super::world::{VERIFIERS, World, name, weights};

/// Whether the stage at `index`, or one of its fallbacks, had what it needs to pass.
pub fn has_passed(world: &World, stage: &Value, index: usize, fallback: usize) -> bool {
    let is_here =
        |it: &crate::verification::Stage| (it.path.stage, it.path.fallback) == (index, fallback);
    let position = world.state.stages.iter().position(is_here).unwrap();
    let document = world.document();
    let seats = ["single_subject_results", "multi_agent_results"]
        .map(|list| document[list].as_array().unwrap().clone())
        .concat();
    let gave = |answer: &str| -> Vec<Value> {
        let counts = |seat: &&Value| {
            seat["stage"] == index
                && seat["fallback"].as_u64().unwrap_or(0) == fallback as u64
                && seat["late"].is_null()
        };
        seats
            .iter()
            .filter(counts)
            .filter(|seat| seat["answer"] == answer)
            .map(|seat| seat["target_subject_id"].clone())
            .collect()
    };
    let passers = gave("pass");
    let ballots = |choice: &str| {
        let cast = world.ballots.get(&position).into_iter().flatten();
        cast.filter(|(_, it)| it.as_deref() == Some(choice)).count()
    };
    let enough = match stage["method"].as_str().unwrap() {
        "assert" => holds(&stage["rule"]),
        "schema" => stage["schema"]["type"] == "object",
        "adaptive" => panel_passes(world, position, stage, &passers, &gave("fail")),
        "vote" => vote_passes(stage, ballots("pass"), ballots("fail")),
        "elect" => {
            let elected = [("v4", "v5"), ("v5", "v4")]
                .into_iter()
                .find(|(one, other)| ballots(one) > ballots(other));
            elected.is_some_and(|(elected, _)| passers == [elected])
        }
        _ => seats_pass(stage, &passers),
    };
    let runs = stage["when"].is_null() || holds(&stage["when"]);
    (runs && enough)
        || (stage["fallback"].is_object()
            && has_passed(world, &stage["fallback"], index, fallback + 1))
}

fn holds(rule: &Value) -> bool {
    rule == "true" || rule == "metadata.env == 'prod'"
}

fn seats_pass(stage: &Value, passers: &[Value]) -> bool {
    let required = stage["required"].as_array().cloned().unwrap_or_default();
    let counted = stage["subjects"]
        .as_array()
        .map_or(stage["seats"].as_u64().unwrap_or(1) as usize, Vec::len)
        - required.len();
    let passes = passers.iter().filter(|it| !required.contains(it)).count();
    let enough = match (
        stage["decide"].as_str(),
        stage["decide"]["at_least"].as_u64(),
    ) {
        (Some("all"), _) => passes == counted,
        (_, Some(least)) => passes as u64 >= least,
        _ => passes * 2 > counted,
    };
    enough && required.iter().all(|it| passers.contains(it))
}

fn vote_passes(stage: &Value, passes: usize, fails: usize) -> bool {
    let invited = stage["subjects"].as_array().unwrap().len();
    match stage["voting_type"].as_str().unwrap() {
        "unanimous" => passes == invited,
        "majority" => passes * 2 > invited,
        _ => passes > fails && (passes + fails) * 2 > invited,
    }
}

/// It takes two clear answers while anyone is left to ask, and then the plan's confidence. With
/// `best_effort`, a lead that those who were not asked could not take away will do.
fn panel_passes(
    world: &World,
    position: usize,
    stage: &Value,
    passers: &[Value],
    failers: &[Value],
) -> bool {
    let seat_of = |who: usize| {
        world
            .state
            .seats
            .iter()
            .find(|seat| seat.subject == name(who))
    };
    let free =
        (0..VERIFIERS).filter(|who| seat_of(*who).is_none_or(|seat| seat.position >= position));
    let panel: Vec<usize> = free
        .take(stage["max_seats"].as_u64().unwrap() as usize)
        .collect();
    let (mut given, mut unasked) = (Vec::new(), Vec::new());
    for who in panel {
        let (pass, fail) = weights(who);
        given.extend(passers.contains(&json!(name(who))).then_some(pass));
        given.extend(failers.contains(&json!(name(who))).then_some(fail));
        unasked.extend(
            seat_of(who)
                .is_none_or(|seat| seat.position != position)
                .then_some(fail),
        );
    }
    let good = |weights: &[f64]| {
        let odds = weights.iter().sum::<f64>() / (0.9 + 0.1 * weights.len() as f64);
        1.0 / (1.0 + (-odds).exp())
    };
    let is_sure = good(&given) >= stage["confidence"].as_f64().unwrap();
    let is_safe = good(&[given.clone(), unasked.clone()].concat()) > 0.5;
    let has_asked_enough = unasked.is_empty() || (given.len() >= 2 && stage["await_all"] == false);
    // A deadline may end the asking, but then the pass must stand whatever the rest would have said.
    !passers.is_empty()
        && (has_asked_enough || is_safe)
        && (is_sure || (stage["best_effort"] == true && is_safe))
}
