//! The jury's limit, which would take a scenario 4,000 requests.

use futures_util::{StreamExt, stream};

use super::Unattended;

#[tokio::test(flavor = "multi_thread")]
async fn a_jury_has_1000_votes() {
    let service = Unattended::start();
    let id = service.open_dispute().await;
    let vote = async |number| service.serve_on_jury(&id, &format!("juror-{number}")).await;

    stream::iter(0..1000)
        .for_each_concurrent(16, async |number| vote(number).await.unwrap())
        .await;

    let refusal = vote(1000).await.unwrap_err();
    assert!(
        refusal.to_string().contains("at most 1000 votes"),
        "{refusal}"
    );
}
