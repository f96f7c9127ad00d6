use tokio_util::sync::CancellationToken;

use super::*;
use crate::nodes::tests::instance;

#[test]
fn leadership_and_membership_follow_the_calls_and_the_servers() {
    let etcd = Etcd::default();
    let hosts = ["a", "b", "c"].map(|name| {
        let host = Arc::new(Host::new(instance(name, ""), CancellationToken::new()));
        etcd.add(name, &host);
        host
    });
    let call = |member, method: &str, id| {
        let request = Target { id }.encode_to_vec();
        lock(&etcd.0).call(member, &format!("/etcdserverpb.{method}"), &request)
    };
    let leader = || call(3, "Maintenance/Status", 0).unwrap().leader;
    let names = || {
        let members = call(3, "Cluster/MemberList", 0).unwrap().members;
        String::from_iter(members.into_iter().map(|member| member.name))
    };
    assert_eq!(leader(), 1);
    assert_eq!(call(2, "Maintenance/MoveLeader", 3).err(), Some(NOT_LEADER));
    call(1, "Maintenance/MoveLeader", 2).unwrap();
    assert_eq!(leader(), 2);

    hosts[1].power().cancel();
    assert_eq!((leader(), &*names()), (1, "abc"));
    assert_eq!(
        call(1, "Maintenance/MoveLeader", 2).err(),
        Some(BAD_TRANSFEREE)
    );
    call(1, "Cluster/MemberRemove", 2).unwrap();
    assert_eq!(names(), "ac");
    assert_eq!(
        call(1, "Cluster/MemberRemove", 2).err(),
        Some(NO_SUCH_MEMBER)
    );
    assert_eq!(call(1, "KV/Range", 0).err(), Some(UNIMPLEMENTED));
}
