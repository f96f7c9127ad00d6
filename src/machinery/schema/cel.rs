//! CEL, as kube-apiserver runs it for CRDs.
//!
//! Scalars and Kubernetes' functions come from kube-cel. Parsing and evaluation are ours: its
//! interpreter cannot be stopped, has no types, and gets `.?field` and `!!` wrong.

mod call;
mod check;
mod eval;
mod lex;
mod library;
mod meter;
mod parse;
mod signature;
mod syntax;
mod types;
mod url;
mod value;

pub(super) use check::check;
pub(super) use eval::evaluate;
pub(super) use meter::{Fault, Meter};
pub(super) use parse::parse;
pub(super) use syntax::Expr;
pub(super) use types::{Type, max_occurrences};
pub(super) use value::Value;

/// A value with no parts that a rule can walk.
type Scalar = kube_cel::cel::Value;
