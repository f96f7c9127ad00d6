//! Cluster API's providers: installing, supervising, readiness and the pivot.
