//! Generates the end of infra/template.yaml, and fails when it is stale.

use std::path::Path;

use countersign_core::api::{self, Route};
use countersign_core::app::effects::Lane;
use countersign_functions::http::NO_ROUTE;
use countersign_functions::queues::Queue;

const LAST_WRITTEN_LINE: &str = "  # UPDATE_GOLDEN=1 cargo test --workspace --test template\n";

/// The sweep sends publications to the outbound lane, and anything may be parked.
fn queue(queue: Queue) -> String {
    let (push, judge) = ("!Ref PushPolicy", "!Ref JudgeKeysPolicy");
    let (nats, login) = match queue {
        Queue::Nats => ("!Ref NatsLoginPolicy", "!GetAtt NatsLogin.Id"),
        Queue::Lane(_) => (
            "!If [HasNats, !Ref NatsLoginPolicy, !Ref AWS::NoValue]",
            r#"!If [HasNats, !GetAtt NatsLogin.Id, ""]"#,
        ),
    };
    let policies = match queue {
        Queue::Lane(Lane::Internal | Lane::Accounts) => vec![],
        Queue::Lane(Lane::Judges) => vec![judge],
        Queue::Lane(Lane::Outbound) => vec![push, nats],
        Queue::Lane(Lane::Parked) => vec![push, judge, nats],
        Queue::Nats => vec![nats],
    };
    let (handler, condition) = match queue {
        Queue::Lane(_) => ("effect-worker", ""),
        Queue::Nats => ("nats-outbound", "    Condition: HasNats\n"),
    };
    include_str!("../../infra/parts/queue.yaml")
        .replace("<Name>", &queue.name())
        .replace("<handler>", handler)
        .replace("    <condition>\n", condition)
        .replace("<login>", if policies.contains(&nats) { login } else { r#""""# })
        .replace(
            "        <policies>\n",
            &String::from_iter(policies.iter().map(|it| format!("        - {it}\n"))),
        )
}

fn function(handler: &str, key: &str, writes: bool) -> String {
    let name: String = handler.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    include_str!("../../infra/parts/route.yaml")
        .replace("<Name>", &name)
        .replace("<handler>", handler)
        .replace("<key>", key)
        .replace("<Role>", if writes { "Writer" } else { "Reader" })
}

/// The gateway writes `{*rest}` as `{rest+}`.
fn route_key(route: &Route) -> String {
    match route.path.split_once("{*") {
        Some((start, rest)) => format!("{} {start}{{{}", route.method, rest.replace('}', "+}")),
        None => format!("{} {}", route.method, route.path),
    }
}

#[test]
fn the_template_has_every_queue_and_route() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../infra/template.yaml");
    let template = std::fs::read_to_string(&path).unwrap();
    let (written, _) = template.split_once(LAST_WRITTEN_LINE).unwrap();

    let mut parts = vec![format!("{written}{LAST_WRITTEN_LINE}")];
    parts.extend(Queue::all().map(queue));
    parts.push(function(NO_ROUTE, "$default", false));
    parts.extend(api::routes().iter().map(|it| function(it.name, &route_key(it), it.access.writes())));
    let current = parts.join("\n");

    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(template == current, "infra/template.yaml is stale; run this test with UPDATE_GOLDEN=1");
}
