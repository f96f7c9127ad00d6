//! Glance: the images on offer.

use serde_json::json;

use super::Service;
use super::kind::Rules;

pub(super) const IMAGE: Rules = Rules {
    service: Service::Image,
    path: "images",
    plural: "images",
    label: "Image",
    defaults: || {
        json!({
            "name": "", "tags": [], "status": "active", "visibility": "public",
            "disk_format": "qcow2", "container_format": "bare", "size": 1 << 30,
            "min_disk": 0, "min_ram": 0, "protected": false, "os_hidden": false,
        })
    },
    filters: "id name tag status visibility os_hidden",
    ..Rules::READ_ONLY
};
