//! What the store has asked of DynamoDB, by DynamoDB's own account.

use aws_sdk_dynamodb::types::ConsumedCapacity;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Usage {
    pub gets: u32,
    pub queries: u32,
    /// Every attempt, whether or not it went through.
    pub commits: u32,
    pub read_units: f64,
    /// Those of the index too. A cancelled commit is charged but not reported, so it is missing here.
    pub write_units: f64,
}

pub(super) fn units<'a>(consumed: impl IntoIterator<Item = &'a ConsumedCapacity>) -> f64 {
    consumed
        .into_iter()
        .filter_map(ConsumedCapacity::capacity_units)
        .sum()
}
