//! The built-in kinds of a management cluster.

use machinery::schema::NameRule;

use super::event::RENAMED_FIELDS;
use super::{BuiltinKind, ViewOf, columns};

/// Namespace, Secret, ConfigMap, both Event APIs, and Lease.
pub fn standard_kinds() -> Vec<BuiltinKind> {
    let namespace = BuiltinKind {
        namespaced: false,
        short_names: &["ns"],
        has_status_subresource: true,
        name_rule: Some(NameRule::DnsLabel),
        columns: columns::namespace(),
        selectable_fields: &[("status.phase", "status.phase")],
        ..v1("Namespace", "namespaces", include_str!("namespace.json"))
    };
    let secret = BuiltinKind {
        columns: columns::secret(),
        selectable_fields: &[("type", "type")],
        ..v1("Secret", "secrets", include_str!("secret.json"))
    };
    let config_map = BuiltinKind {
        short_names: &["cm"],
        columns: columns::config_map(),
        ..v1("ConfigMap", "configmaps", include_str!("config_map.json"))
    };
    let lease = BuiltinKind {
        group: "coordination.k8s.io",
        columns: columns::lease(),
        ..v1("Lease", "leases", include_str!("lease.json"))
    };
    vec![namespace, secret, config_map, core_event(), event(), lease]
}

/// The kinds that configure the server itself, and so are always served.
pub(crate) fn configuring_kinds() -> [BuiltinKind; 3] {
    let configuring = |group, base| BuiltinKind {
        group,
        namespaced: false,
        counts_generations: true,
        categories: &["api-extensions"],
        ..base
    };
    let definition = BuiltinKind {
        short_names: &["crd", "crds"],
        columns: columns::definition(),
        has_status_subresource: true,
        ..v1(
            "CustomResourceDefinition",
            "customresourcedefinitions",
            include_str!("definition.json"),
        )
    };
    let webhooks = |kind, plural| {
        let schema = include_str!("webhook_configuration.json");
        BuiltinKind {
            columns: columns::webhooks(),
            ..configuring("admissionregistration.k8s.io", v1(kind, plural, schema))
        }
    };
    [
        configuring("apiextensions.k8s.io", definition),
        webhooks(
            "MutatingWebhookConfiguration",
            "mutatingwebhookconfigurations",
        ),
        webhooks(
            "ValidatingWebhookConfiguration",
            "validatingwebhookconfigurations",
        ),
    ]
}

fn core_event() -> BuiltinKind {
    BuiltinKind {
        short_names: &["ev"],
        name_rule: Some(NameRule::PathSegment),
        columns: columns::event(),
        selectable_fields: &[
            ("involvedObject.apiVersion", "involvedObject.apiVersion"),
            ("involvedObject.fieldPath", "involvedObject.fieldPath"),
            ("involvedObject.kind", "involvedObject.kind"),
            ("involvedObject.name", "involvedObject.name"),
            ("involvedObject.namespace", "involvedObject.namespace"),
            (
                "involvedObject.resourceVersion",
                "involvedObject.resourceVersion",
            ),
            ("involvedObject.uid", "involvedObject.uid"),
            ("reason", "reason"),
            ("reportingComponent", "reportingComponent"),
            ("source", "source.component"),
            ("source", "reportingComponent"),
            ("type", "type"),
        ],
        ..v1("Event", "events", include_str!("event.json"))
    }
}

fn event() -> BuiltinKind {
    BuiltinKind {
        group: "events.k8s.io",
        short_names: &["ev"],
        name_rule: Some(NameRule::PathSegment),
        columns: columns::event(),
        selectable_fields: &[
            ("regarding.apiVersion", "regarding.apiVersion"),
            ("regarding.fieldPath", "regarding.fieldPath"),
            ("regarding.kind", "regarding.kind"),
            ("regarding.name", "regarding.name"),
            ("regarding.namespace", "regarding.namespace"),
            ("regarding.resourceVersion", "regarding.resourceVersion"),
            ("regarding.uid", "regarding.uid"),
            ("reason", "reason"),
            ("reportingController", "reportingController"),
            ("type", "type"),
        ],
        view_of: Some(ViewOf {
            group: "",
            version: "v1",
            renamed_fields: &RENAMED_FIELDS,
        }),
        ..v1("Event", "events", include_str!("events_event.json"))
    }
}

fn v1(kind: &'static str, plural: &'static str, schema: &'static str) -> BuiltinKind {
    BuiltinKind {
        version: "v1",
        kind,
        plural,
        namespaced: true,
        schema: Some(schema),
        ..BuiltinKind::default()
    }
}
