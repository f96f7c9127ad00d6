use serde::Deserialize;
use serde_json::Value;

/// A column of `kubectl get`, as a CRD's `additionalPrinterColumns` has it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Column {
    pub name: String,
    /// `string`, `integer`, `number`, `boolean` or `date`.
    #[serde(rename = "type")]
    pub value_type: String,
    pub json_path: String,
    pub format: String,
    pub description: String,
    /// Above zero, the column is shown only with `-o wide`.
    pub priority: i64,
    /// Gives the cell, in place of `json_path`.
    #[serde(skip)]
    pub computed: Option<fn(&Value) -> Value>,
}

impl Column {
    pub fn new(name: &str, value_type: &str, json_path: &str) -> Self {
        Self {
            name: name.to_owned(),
            value_type: value_type.to_owned(),
            json_path: json_path.to_owned(),
            ..Self::default()
        }
    }

    pub(crate) fn name() -> Self {
        Self {
            format: "name".to_owned(),
            ..Self::new("Name", "string", ".metadata.name")
        }
    }

    pub fn age() -> Self {
        Self::new("Age", "date", ".metadata.creationTimestamp")
    }
}
