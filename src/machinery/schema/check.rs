//! The faults of a schema that show only when its defaults and rules are tried.

use std::cmp::Reverse;

use super::cel::{self, Expr};
use super::rules::Rule;
use super::{ListType, Schema};
use crate::field::{Error, Path, Segment};

/// kube-apiserver's limits on the estimated cost of one rule, and of all in a schema.
const RULE_BUDGET: u64 = 10_000_000;
const SCHEMA_BUDGET: u64 = 100_000_000;
/// How many of the dearest rules are named when a schema is over its budget.
const DEAREST_NAMED: usize = 4;

/// A node, and what the nodes above it mean for its rules.
struct Node<'s> {
    schema: &'s Schema,
    at: Path,
    /// Whether a value here can be matched with its previous value.
    is_paired: bool,
    /// How many such values an object can have, if keywords bound that.
    occurrences: Option<u64>,
}

impl Schema {
    /// The defaults, or else the rules, that cannot work. The paths start at the schema's root.
    pub(super) fn check(&self) -> Vec<Error> {
        let mut nodes = vec![Node {
            schema: self,
            at: Path::root(),
            is_paired: true,
            occurrences: Some(1),
        }];
        let mut visited = 0;
        while let Some(children) = nodes.get(visited).map(Node::children) {
            nodes.extend(children);
            visited += 1;
        }
        let mut errors: Vec<Error> = nodes.iter().flat_map(Node::check_default).collect();
        if errors.is_empty() {
            let mut costs = Vec::new();
            for node in &nodes {
                for (index, rule) in node.schema.rules.iter().enumerate() {
                    let at = node.at.field("x-kubernetes-validations").index(index);
                    node.check_rule(rule, &at, &mut errors, &mut costs);
                }
            }
            errors.extend(check_costs(costs));
        }
        errors
    }

    /// Follows a path such as `.limits['cpu']` through declared fields and map entries.
    pub fn locate(&self, mut rest: &str) -> Option<(Path, &Self)> {
        let (mut path, mut schema) = (Path::root(), self);
        while !rest.is_empty() {
            let name;
            (name, rest) = if let Some(quoted) = rest.strip_prefix("['") {
                let (name, after) = quoted.split_once("']")?;
                (name.replace("\\'", "'").replace("\\\\", "\\"), after)
            } else {
                let dotted = rest.strip_prefix('.')?;
                let end = dotted.find(['.', '[', ']']).unwrap_or(dotted.len());
                (dotted[..end].to_owned(), &dotted[end..])
            };
            (schema, path) = match schema.properties.get(&name) {
                Some(property) => (property, path.field(name)),
                None => (schema.additional_properties.as_deref()?, path.key(name)),
            };
        }
        Some((path, schema))
    }
}

impl<'s> Node<'s> {
    fn children(&self) -> Vec<Self> {
        let Self { schema, at, .. } = self;
        let repeated = self.occurrences.zip(schema.max_size());
        let repeated = repeated.map(|(outer, each)| outer.saturating_mul(each));
        let child = |schema: &'s Schema, at, occurrences| Self {
            schema,
            at,
            is_paired: self.is_paired,
            occurrences,
        };
        let mut children = Vec::new();
        for (name, property) in &schema.properties {
            let at = at.field("properties").key(name);
            children.push(child(property, at, self.occurrences));
        }
        if let Some(entry) = &schema.additional_properties {
            children.push(child(entry, at.field("additionalProperties"), repeated));
        }
        if let Some(items) = &schema.items {
            children.push(Self {
                is_paired: self.is_paired && matches!(schema.list_type, ListType::Map(_)),
                ..child(items, at.field("items"), repeated)
            });
        }
        children
    }

    fn check_default(&self) -> Vec<Error> {
        let Some(default) = &self.schema.default else {
            return Vec::new();
        };
        let (at, mut value) = (self.at.field("default"), default.clone());
        let mut errors = Vec::new();
        if !self.schema.prune_unknown(&mut value).is_empty() {
            let detail = "must not have unknown fields";
            errors.push(Error::invalid(at.clone(), default, detail));
        }
        let faults = self.schema.validate(&value, None).into_iter();
        let faults = faults.filter(|error| error.detail != super::RULES_NOT_CHECKED);
        errors.extend(faults.map(|mut error| {
            // kube-apiserver writes `default.[0]`.
            if let [Segment::Index(_), ..] = error.path.segments() {
                error.path = Path::root().field(error.path.to_string());
            }
            error.under(&at)
        }));
        errors
    }

    fn check_rule(
        &self,
        rule: &Rule,
        at: &Path,
        errors: &mut Vec<Error>,
        costs: &mut Vec<(u64, Path)>,
    ) {
        let mut refuse = |field: &str, value: &str, detail: &str| {
            errors.push(Error::invalid(at.field(field), &value.into(), detail));
        };
        let new = cel::Type::of(self.schema);
        let old = match rule.optional_old_self {
            Some(true) => new.clone().optional(),
            _ => new.clone(),
        };
        let estimate = |parsed: Result<&Expr, &String>, wanted| {
            let variables = vec![("self", new.clone()), ("oldSelf", old.clone())];
            let expression = parsed.map_err(String::clone);
            let cost = expression.and_then(|expression| cel::check(expression, variables, wanted));
            cost.map_err(|why| format!("compilation failed: {why}"))
        };
        let cost = estimate(rule.test(), "bool");
        if rule.optional_old_self.is_some() && !(cost.is_ok() && rule.is_transition()) {
            let detail = "may not be set if oldSelf is not used in rule";
            refuse("optionalOldSelf", &rule.rule, detail);
        }
        let cost = match cost {
            Ok(cost) => cost,
            Err(why) => return refuse("rule", &rule.rule, &why),
        };
        let occurrences = self.occurrences;
        let occurrences = occurrences.unwrap_or_else(|| cel::max_occurrences(self.schema));
        costs.push((cost.saturating_mul(occurrences), at.field("rule")));
        let source = rule.message_expression.as_deref().unwrap_or_default();
        match rule.computed_message().map(|text| estimate(text, "string")) {
            Some(Ok(cost)) => costs.push((cost, at.field("messageExpression"))),
            Some(Err(why)) => refuse("messageExpression", source, &why),
            None => {}
        }
        if rule.is_transition() && !self.is_paired {
            let detail = "oldSelf cannot be used on the uncorrelatable portion of the schema";
            refuse("rule", &rule.rule, detail);
        }
    }
}

fn check_costs(mut costs: Vec<(u64, Path)>) -> Vec<Error> {
    let excess = |at: &Path, what: &str| {
        let detail = format!(
            "estimated rule cost{what} exceeds budget (try simplifying the rule, or adding maxItems, \
             maxProperties, and maxLength where arrays, maps, and strings are declared)"
        );
        Error::forbidden(at.clone(), detail)
    };
    costs.sort_by_key(|(cost, _)| Reverse(*cost));
    let too_dear = costs.iter().filter(|(cost, _)| *cost > RULE_BUDGET);
    let mut errors: Vec<Error> = too_dear.map(|(_, at)| excess(at, "")).collect();
    let total = costs.iter().map(|(cost, _)| *cost);
    if total.fold(0, u64::saturating_add) > SCHEMA_BUDGET {
        let dearest = costs.iter().take(DEAREST_NAMED);
        for (_, at) in dearest.filter(|(cost, _)| *cost >= SCHEMA_BUDGET / 100) {
            let detail = "contributed to estimated rule cost total exceeding cost limit";
            errors.push(Error::forbidden(at.clone(), detail));
        }
        errors.push(excess(&Path::root(), " total for entire OpenAPIv3 schema"));
    }
    errors
}
