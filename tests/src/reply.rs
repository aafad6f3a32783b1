//! What came back. Each way to read a reply also asserts its status.

use std::fmt;

use reqwest::header::HeaderMap;
use serde_json::Value;

pub struct Reply {
    pub(crate) request: String,
    pub(crate) headers: HeaderMap,
    pub status: u16,
    pub text: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    /// The body of a reply with this status; null if it is empty.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert!(self.status == status, "expected {status}, but {self}");
        match serde_json::from_str(&self.text) {
            Ok(body) => body,
            Err(_) if self.text.is_empty() => Value::Null,
            Err(error) => panic!("{error} in the JSON when {self}"),
        }
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.expect(200)
    }

    #[track_caller]
    pub fn created(&self) -> Value {
        self.expect(201)
    }

    /// The `data` of a success on the routes of social tasks.
    #[track_caller]
    pub fn data(&self) -> Value {
        let mut body = self.ok();
        assert!(body["success"] == true, "{self}");
        body["data"].take()
    }

    /// A problem document with this status.
    #[track_caller]
    pub fn refused(&self, status: u16) -> &Self {
        let problem = self.expect(status);
        let has = |field: &str| problem[field].as_str().is_some_and(|text| !text.is_empty());
        assert!(
            problem["status"] == status && has("code") && has("detail"),
            "not a problem: {self}"
        );
        assert_eq!(
            self.header("content-type"),
            "application/problem+json",
            "{self}"
        );
        self
    }

    /// A problem whose `detail` holds these words.
    #[track_caller]
    pub fn saying(&self, words: &str) -> &Self {
        let problem = self.expect(self.status);
        assert!(
            problem["detail"].as_str().unwrap().contains(words),
            "expected {words:?} when {self}"
        );
        self
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{:.300} gave {} {:.2000}",
            self.request, self.status, self.text
        )
    }
}

#[track_caller]
pub fn items(array: &Value) -> &[Value] {
    match array {
        Value::Array(items) => items,
        other => panic!("not an array: {other}"),
    }
}

/// One field of each item.
pub fn column(items: &[Value], field: &str) -> Vec<Value> {
    items.iter().map(|item| item[field].clone()).collect()
}
