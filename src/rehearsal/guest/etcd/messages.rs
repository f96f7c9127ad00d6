//! The fields of etcd's messages that the control plane's controller reads or sets.

use prost::Message;

#[derive(Clone, Message)]
pub(super) struct Header {
    #[prost(uint64, tag = "1")]
    pub cluster_id: u64,
    #[prost(uint64, tag = "2")]
    pub member_id: u64,
}

#[derive(Clone, Message)]
pub(super) struct Member {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(string, repeated, tag = "3")]
    pub peer_urls: Vec<String>,
}

/// The answer to every call: each leaves out the fields that are not its own.
#[derive(Clone, Message)]
pub(super) struct Answer {
    #[prost(message, optional, tag = "1")]
    pub header: Option<Header>,
    /// For MemberList and MemberRemove.
    #[prost(message, repeated, tag = "2")]
    pub members: Vec<Member>,
    /// For Status.
    #[prost(uint64, tag = "4")]
    pub leader: u64,
}

/// The request of MoveLeader and MemberRemove.
#[derive(Clone, Message)]
pub(super) struct Target {
    #[prost(uint64, tag = "1")]
    pub id: u64,
}
