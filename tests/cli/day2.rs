//! `up` on a cluster that manages itself.
//!
//! Each scenario runs with `up` killed after every write. `scripts/campaign` also runs them without.

mod addons;
mod checkout;
mod class;
mod groups;
mod operator;
mod repair;
mod upgrade;

macro_rules! scenarios {
    ($($module:ident :: $name:ident),* $(,)?) => {
        $(
            #[tokio::test]
            async fn $name() {
                $module::$name(operator::Kills::AfterEachWrite).await;
            }
        )*

        mod unkilled {
            $(
                #[tokio::test]
                #[ignore = "run by scripts/campaign"]
                async fn $name() {
                    super::$module::$name(super::operator::Kills::Never).await;
                }
            )*
        }
    };
}

scenarios![
    addons::addons_and_credentials_change_and_what_ages_is_renewed,
    class::a_cluster_and_its_class_change_together,
    groups::groups_are_scaled_added_replaced_and_removed,
    repair::a_cluster_that_cannot_help_itself_is_repaired,
    upgrade::kubernetes_is_upgraded_and_the_etcd_key_stays,
];
