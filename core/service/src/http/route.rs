//! One row of the route table.

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};
use utoipa::openapi::path::{Parameter, ParameterIn};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{IntoParams, ToSchema};

use crate::app::App;
use crate::storage::paging::Paging;

/// Who gets as far as the handler. The use case then checks what is theirs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Needs no key.
    Public,
    /// Any key. The route changes nothing.
    Reader,
    /// The operator's key or an observer's. The route changes nothing.
    Overseer,
    /// Any key but an observer's.
    Writer,
    Operator,
}

impl Access {
    /// On AWS, a route that does not write is not allowed to.
    pub fn writes(self) -> bool {
        matches!(self, Self::Writer | Self::Operator)
    }
}

/// A type's name, and a function that collects its schema with those that it refers to.
#[derive(Clone)]
pub(super) struct Shape {
    pub name: String,
    pub collect: fn(&mut Vec<(String, RefOr<Schema>)>),
}

#[derive(Clone)]
pub(super) enum Returns {
    Nothing,
    One(Shape),
    /// 201, or 200 for a repeat.
    Created(Shape),
    Page(Shape),
    /// Something that is not one of the service's own types, by its media type.
    Other(&'static str),
}

pub struct Route {
    /// The operation's id, and on AWS the function's handler setting.
    pub name: &'static str,
    pub method: Method,
    /// In axum's form: `{name}`, and `{*name}` for the rest of the path.
    pub path: &'static str,
    pub access: Access,
    pub(super) summary: &'static str,
    pub(super) handler: MethodRouter<App>,
    pub(super) query: Vec<Parameter>,
    pub(super) body: Option<Shape>,
    pub(super) returns: Returns,
    pub(super) idempotent: bool,
    /// Replies are wrapped in `success` and `data`.
    pub(super) enveloped: bool,
}

impl Shape {
    pub(super) fn of<T: ToSchema>() -> Self {
        let collect = |schemas: &mut Vec<_>| {
            schemas.push((T::name().into_owned(), T::schema()));
            T::schemas(schemas);
        };
        Self {
            name: T::name().into_owned(),
            collect,
        }
    }
}

impl Route {
    /// `line` is the method and the path, as in `GET /health`.
    pub fn new<H: Handler<T, App>, T: 'static>(
        name: &'static str,
        line: &'static str,
        access: Access,
        handler: H,
    ) -> Self {
        let (method, path) = line
            .split_once(' ')
            .expect("a route is a method and a path");
        let method: Method = method.parse().expect("a route starts with a method");
        let filter =
            MethodFilter::try_from(method.clone()).expect("a route's method is a usual one");
        Self {
            name,
            method,
            path,
            access,
            summary: "",
            handler: on(filter, handler),
            query: Vec::new(),
            body: None,
            returns: Returns::Nothing,
            idempotent: false,
            enveloped: false,
        }
    }

    pub fn query<T: IntoParams>(mut self) -> Self {
        self.query
            .extend(T::into_params(|| Some(ParameterIn::Query)));
        self
    }

    pub(super) fn says(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    pub(super) fn takes<T: ToSchema>(self) -> Self {
        Self {
            body: Some(Shape::of::<T>()),
            ..self
        }
    }

    pub(super) fn gives<T: ToSchema>(self) -> Self {
        Self {
            returns: Returns::One(Shape::of::<T>()),
            ..self
        }
    }

    pub(super) fn creates<T: ToSchema>(self) -> Self {
        Self {
            returns: Returns::Created(Shape::of::<T>()),
            ..self.once()
        }
    }

    pub(super) fn lists<T: ToSchema>(self) -> Self {
        Self {
            returns: Returns::Page(Shape::of::<T>()),
            ..self.query::<Paging>()
        }
    }

    pub(super) fn serves(self, media_type: &'static str) -> Self {
        Self {
            returns: Returns::Other(media_type),
            ..self
        }
    }

    /// It honours `Idempotency-Key`.
    pub(super) fn once(self) -> Self {
        Self {
            idempotent: true,
            ..self
        }
    }

    pub(super) fn enveloped(self) -> Self {
        Self {
            enveloped: true,
            ..self
        }
    }
}
