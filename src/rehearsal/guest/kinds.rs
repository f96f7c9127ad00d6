//! The built-in kinds of a simulated cluster. Most are only stored.

mod schemas;

use apiserver::{BuiltinKind, Column, NameRule};

const READY: &str = r#".status.conditions[?(@.type=="Ready")].status"#;
const RBAC: &str = "rbac.authorization.k8s.io/v1";
const NAMESPACED: bool = true;
const GLOBAL: bool = false;

/// Kind, plural, scope and short names.
type Names = (&'static str, &'static str, bool, &'static [&'static str]);

const KINDS: &[(&str, &[Names])] = &[
    (
        "v1",
        &[
            ("Endpoints", "endpoints", NAMESPACED, &["ep"]),
            ("LimitRange", "limitranges", NAMESPACED, &["limits"]),
            ("Node", "nodes", GLOBAL, &["no"]),
            ("PersistentVolume", "persistentvolumes", GLOBAL, &["pv"]),
            (
                "PersistentVolumeClaim",
                "persistentvolumeclaims",
                NAMESPACED,
                &["pvc"],
            ),
            ("Pod", "pods", NAMESPACED, &["po"]),
            ("ResourceQuota", "resourcequotas", NAMESPACED, &["quota"]),
            ("Service", "services", NAMESPACED, &["svc"]),
            ("ServiceAccount", "serviceaccounts", NAMESPACED, &["sa"]),
        ],
    ),
    (
        "admissionregistration.k8s.io/v1",
        &[
            (
                "ValidatingAdmissionPolicy",
                "validatingadmissionpolicies",
                GLOBAL,
                &[],
            ),
            (
                "ValidatingAdmissionPolicyBinding",
                "validatingadmissionpolicybindings",
                GLOBAL,
                &[],
            ),
        ],
    ),
    (
        "apiregistration.k8s.io/v1",
        &[("APIService", "apiservices", GLOBAL, &[])],
    ),
    (
        "apps/v1",
        &[
            ("DaemonSet", "daemonsets", NAMESPACED, &["ds"]),
            ("Deployment", "deployments", NAMESPACED, &["deploy"]),
            ("ReplicaSet", "replicasets", NAMESPACED, &["rs"]),
            ("StatefulSet", "statefulsets", NAMESPACED, &["sts"]),
        ],
    ),
    (
        "autoscaling/v2",
        &[(
            "HorizontalPodAutoscaler",
            "horizontalpodautoscalers",
            NAMESPACED,
            &["hpa"],
        )],
    ),
    (
        "batch/v1",
        &[
            ("CronJob", "cronjobs", NAMESPACED, &["cj"]),
            ("Job", "jobs", NAMESPACED, &[]),
        ],
    ),
    (
        "certificates.k8s.io/v1",
        &[(
            "CertificateSigningRequest",
            "certificatesigningrequests",
            GLOBAL,
            &["csr"],
        )],
    ),
    (
        "discovery.k8s.io/v1",
        &[("EndpointSlice", "endpointslices", NAMESPACED, &[])],
    ),
    (
        "flowcontrol.apiserver.k8s.io/v1",
        &[
            ("FlowSchema", "flowschemas", GLOBAL, &[]),
            (
                "PriorityLevelConfiguration",
                "prioritylevelconfigurations",
                GLOBAL,
                &[],
            ),
        ],
    ),
    (
        "networking.k8s.io/v1",
        &[
            ("Ingress", "ingresses", NAMESPACED, &["ing"]),
            ("IngressClass", "ingressclasses", GLOBAL, &[]),
            ("NetworkPolicy", "networkpolicies", NAMESPACED, &["netpol"]),
        ],
    ),
    (
        "node.k8s.io/v1",
        &[("RuntimeClass", "runtimeclasses", GLOBAL, &[])],
    ),
    (
        "policy/v1",
        &[(
            "PodDisruptionBudget",
            "poddisruptionbudgets",
            NAMESPACED,
            &["pdb"],
        )],
    ),
    (
        RBAC,
        &[
            ("ClusterRole", "clusterroles", GLOBAL, &[]),
            ("ClusterRoleBinding", "clusterrolebindings", GLOBAL, &[]),
            ("Role", "roles", NAMESPACED, &[]),
            ("RoleBinding", "rolebindings", NAMESPACED, &[]),
        ],
    ),
    (
        "resource.k8s.io/v1",
        &[("DeviceClass", "deviceclasses", GLOBAL, &[])],
    ),
    (
        "scheduling.k8s.io/v1",
        &[("PriorityClass", "priorityclasses", GLOBAL, &["pc"])],
    ),
    (
        "storage.k8s.io/v1",
        &[
            ("CSIDriver", "csidrivers", GLOBAL, &[]),
            ("CSINode", "csinodes", GLOBAL, &[]),
            ("StorageClass", "storageclasses", GLOBAL, &["sc"]),
            ("VolumeAttachment", "volumeattachments", GLOBAL, &[]),
        ],
    ),
];

/// Whether a simulated cluster has this API group with no add-on's help.
pub fn serves_group(group: &str) -> bool {
    group.ends_with("cluster.x-k8s.io") || all().iter().any(|kind| kind.group == group)
}

pub(super) fn all() -> Vec<BuiltinKind> {
    let mut all = apiserver::standard_kinds();
    for &(api_version, kinds) in KINDS {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        all.extend(
            kinds
                .iter()
                .map(|&(kind, plural, namespaced, short_names)| {
                    refine(BuiltinKind {
                        group,
                        version,
                        kind,
                        plural,
                        namespaced,
                        short_names,
                        name_rule: (api_version == RBAC).then_some(NameRule::PathSegment),
                        ..BuiltinKind::default()
                    })
                }),
        );
    }
    all
}

fn refine(plain: BuiltinKind) -> BuiltinKind {
    let text = |name, path| Column::new(name, "string", path);
    let count = |name, path| Column::new(name, "integer", path);
    let workload = |schema: &'static str, columns: [Column; 2]| BuiltinKind {
        schema: Some(schema),
        categories: &["all"],
        has_status_subresource: true,
        counts_generations: true,
        columns: columns.into_iter().chain([Column::age()]).collect(),
        ..plain.clone()
    };
    match plain.kind {
        "Node" => BuiltinKind {
            has_status_subresource: true,
            columns: vec![
                text("Ready", READY),
                text(
                    "Internal-IP",
                    r#".status.addresses[?(@.type=="InternalIP")].address"#,
                ),
                Column::age(),
                text("Version", ".status.nodeInfo.kubeletVersion"),
            ],
            ..plain
        },
        "Pod" => BuiltinKind {
            columns: vec![
                text("Ready", READY),
                text("Status", ".status.phase"),
                Column::age(),
                text("Node", ".spec.nodeName"),
            ],
            selectable_fields: &[
                ("spec.nodeName", "spec.nodeName"),
                ("status.phase", "status.phase"),
            ],
            ..workload(&schemas::POD, Default::default())
        },
        "Deployment" | "ReplicaSet" | "StatefulSet" => BuiltinKind {
            has_scale_subresource: true,
            ..workload(
                &schemas::REPLICATED,
                [
                    count("Desired", ".spec.replicas"),
                    count("Ready", ".status.readyReplicas"),
                ],
            )
        },
        "DaemonSet" => workload(
            &schemas::TEMPLATED,
            [
                count("Desired", ".status.desiredNumberScheduled"),
                count("Ready", ".status.numberReady"),
            ],
        ),
        "Job" => workload(
            &schemas::TEMPLATED,
            [
                count("Active", ".status.active"),
                count("Succeeded", ".status.succeeded"),
            ],
        ),
        "Service" => BuiltinKind {
            schema: Some(&schemas::SERVICE),
            categories: &["all"],
            ..plain
        },
        "ClusterRoleBinding" | "RoleBinding" => BuiltinKind {
            schema: Some(schemas::BINDING),
            ..plain
        },
        _ => plain,
    }
}
