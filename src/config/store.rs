//! `store:` in `capo-boot.yaml`: the etcd that keeps the state in place of DIR.

pub(crate) fn read(fields: &mut crate::fields::Fields) {
    fields.not_supported(&["store"]);
}
