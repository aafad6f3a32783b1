pub mod check;
pub mod json;
pub mod limits;
