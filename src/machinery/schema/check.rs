//! What a CRD's schema must satisfy, beyond being readable.

use super::constraint::Constraint;
use super::{ListType, Role, Schema, Type};
use crate::field::{Error, ErrorKind, Path};

impl Schema {
    /// Why the schema is not structural, or has a pattern, rule or default that cannot work.
    /// The paths start at the schema's root. This compiles every pattern and rule.
    pub fn check(&self) -> Vec<Error> {
        let mut errors = Vec::new();
        if let Some(other) = self.value_type.filter(|found| *found != Type::Object) {
            let found = other.name().into();
            errors.push(Error::invalid("type", &found, "must be object at the root"));
        }
        self.check_node(&Path::root(), "at the root", true, &mut errors);
        errors
    }

    /// `paired` says that a value here can be matched with its previous value.
    fn check_node(&self, at: &Path, place: &str, paired: bool, errors: &mut Vec<Error>) {
        if self.value_type.is_none() && !self.int_or_string && !self.preserve_unknown_fields {
            let detail = format!("must not be empty {place}");
            errors.push(Error::required(at.field("type"), detail));
        }
        if self.value_type == Some(Type::Array) && self.items.is_none() {
            errors.push(Error::required(at.field("items"), "must be specified"));
        }
        if self.embedded_resource && self.value_type != Some(Type::Object) {
            let detail = "must be object if x-kubernetes-embedded-resource is true";
            errors.push(Error::required(at.field("type"), detail));
        }
        self.check_list_type(at, errors);
        self.check_keywords(self, at, errors);
        self.check_rules(at, paired, errors);
        self.check_default(at, errors);

        for (name, property) in &self.properties {
            let at = at.field("properties").key(name);
            property.check_node(&at, "for specified object fields", paired, errors);
        }
        if let Some(entry) = &self.additional_properties {
            let at = at.field("additionalProperties");
            // The labels and annotations of `metadata`, which have field numbers, may have both.
            if !self.properties.is_empty() && entry.value_type.is_some() && self.protobuf.is_none()
            {
                let detail = "additionalProperties and properties are mutual exclusive";
                errors.push(Error::forbidden(at.clone(), detail));
            }
            entry.check_node(&at, "for specified object fields", paired, errors);
        }
        if let Some(items) = &self.items {
            let paired = paired && matches!(self.list_type, ListType::Map(_));
            items.check_node(
                &at.field("items"),
                "for specified array items",
                paired,
                errors,
            );
        }
    }

    fn check_list_type(&self, at: &Path, errors: &mut Vec<Error>) {
        let invalid = |path, detail: &str| Error::new(ErrorKind::Invalid, path, detail);
        if self.list_type != ListType::Atomic && self.value_type != Some(Type::Array) {
            let detail = "must be array if x-kubernetes-list-type is specified";
            errors.push(invalid(at.field("type"), detail));
        }
        // The lists of `metadata` are ours, and merge by their patch strategy too.
        let Some(items) = self.items.as_ref().filter(|_| !self.patch_merges) else {
            return;
        };
        let is_divisible = items.list_type != ListType::Atomic
            || (items.value_type == Some(Type::Object) && !items.atomic_map);
        if self.list_type == ListType::Set && is_divisible {
            let detail = "must be atomic as item of a list with x-kubernetes-list-type=set";
            errors.push(invalid(at.field("items"), detail));
        }
        let ListType::Map(keys) = &self.list_type else {
            return;
        };
        for key in keys {
            let key_at = at.field("items").field("properties").key(key);
            errors.push(match items.properties.get(key) {
                None => invalid(
                    at.field("x-kubernetes-list-map-keys"),
                    "entries must all be names of item properties",
                ),
                Some(key) if matches!(key.value_type, Some(Type::Object | Type::Array)) => invalid(
                    key_at.field("type"),
                    "must be a scalar type if parent array's x-kubernetes-list-type is map",
                ),
                Some(property) if property.default.is_none() && !items.required.contains(key) => {
                    let detail = "this property is in x-kubernetes-list-map-keys, so it must \
                                  have a default or be a required property";
                    Error::required(key_at.field("default"), detail)
                }
                Some(_) => continue,
            });
        }
    }

    /// `structure` is the node that describes the value: `self`, unless that is in a branch.
    fn check_keywords(&self, structure: &Schema, at: &Path, errors: &mut Vec<Error>) {
        for constraint in &self.constraints {
            if let Constraint::Pattern(pattern) = constraint
                && let Err(error) = pattern.regex()
            {
                let detail = format!("must be a valid regular expression, but isn't: {error}");
                let source = pattern.source.as_str().into();
                errors.push(Error::invalid(at.field("pattern"), &source, detail));
            }
            if let Some((keyword, branches)) = constraint.branches() {
                for (index, branch) in branches.iter().enumerate() {
                    branch.check_branch(structure, &at.field(keyword).index(index), errors);
                }
            }
        }
    }

    /// A branch of `allOf`, `anyOf`, `oneOf` or `not` may restrict values, but not shape them.
    fn check_branch(&self, structure: &Schema, at: &Path, errors: &mut Vec<Error>) {
        let shaping = [
            (
                "type",
                self.value_type.is_some() && !structure.int_or_string,
            ),
            ("default", self.default.is_some()),
            ("nullable", self.nullable),
            ("additionalProperties", self.additional_properties.is_some()),
            ("x-kubernetes-embedded-resource", self.role != Role::Plain),
            ("x-kubernetes-int-or-string", self.int_or_string),
            ("x-kubernetes-list-type", self.list_type != ListType::Atomic),
            ("x-kubernetes-map-type", self.atomic_map),
            (
                "x-kubernetes-preserve-unknown-fields",
                self.preserve_unknown_fields,
            ),
            ("x-kubernetes-validations", !self.rules.is_empty()),
        ];
        for (keyword, _) in shaping.iter().filter(|(_, is_used)| *is_used) {
            errors.push(Error::forbidden(
                at.field(*keyword),
                "must be empty to be structural",
            ));
        }
        self.check_keywords(structure, at, errors);
        let properties = self.properties.iter().map(|(name, branch)| {
            (
                branch,
                structure.member(name),
                at.field("properties").key(name),
            )
        });
        let items = self.items.as_deref();
        let items = items.map(|branch| (branch, structure.items.as_deref(), at.field("items")));
        for (branch, structure, at) in properties.chain(items) {
            match structure {
                Some(structure) => branch.check_branch(structure, &at, errors),
                None => errors.push(Error::forbidden(
                    at,
                    "must also be specified outside the branch",
                )),
            }
        }
    }

    fn check_rules(&self, at: &Path, paired: bool, errors: &mut Vec<Error>) {
        for (index, rule) in self.rules.iter().enumerate() {
            let detail = match rule.compiled() {
                Err(error) => format!("compilation failed: {error}"),
                Ok(compiled) if compiled.is_transition && !paired => {
                    "oldSelf cannot be used on the uncorrelatable portion of the schema".to_owned()
                }
                Ok(_) => continue,
            };
            let path = at
                .field("x-kubernetes-validations")
                .index(index)
                .field("rule");
            errors.push(Error::invalid(path, &rule.rule.as_str().into(), detail));
        }
    }

    fn check_default(&self, at: &Path, errors: &mut Vec<Error>) {
        let Some(default) = &self.default else {
            return;
        };
        let (at, mut value) = (at.field("default"), default.clone());
        if !self.prune(&mut value).is_empty() {
            errors.push(Error::invalid(
                at.clone(),
                default,
                "must not have unknown fields",
            ));
        }
        self.apply_defaults(&mut value);
        let faults = self.validate(&value, None).into_iter();
        errors.extend(faults.map(|error| error.under(&at)));
    }
}
