//! A name server for the controllers. CAPO looks up the API endpoint's name before it creates a
//! load balancer, and in a rehearsal that question must not leave the machine.

use std::net::Ipv4Addr;

use tokio::net::UdpSocket;

const HEADER_BYTES: usize = 12;
const MAX_QUERY_BYTES: usize = 512;
/// An authoritative answer with no error, from a server that recurses.
const FLAGS: [u8; 2] = [0x85, 0x80];
/// The type A, and the class IN.
const ADDRESS_QUESTION: [u8; 4] = [0, 1, 0, 1];
/// A pointer to the question's name, its type and class, a minute to live, and four bytes.
const ANSWER_START: [u8; 12] = [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4];

/// Gives every name the same IPv4 address.
pub(crate) async fn serve(socket: UdpSocket, address: Ipv4Addr) {
    let mut query = [0; MAX_QUERY_BYTES];
    while let Ok((length, client)) = socket.recv_from(&mut query).await {
        if let Some(answer) = query.get(..length).and_then(|query| answer(query, address)) {
            // A client that gets no answer asks again.
            let _ = socket.send_to(&answer, client).await;
        }
    }
}

fn answer(query: &[u8], address: Ipv4Addr) -> Option<Vec<u8>> {
    let (header, rest) = query.split_at_checked(HEADER_BYTES)?;
    let name_bytes = rest.iter().position(|byte| *byte == 0)? + 1;
    let question = rest.get(..name_bytes + ADDRESS_QUESTION.len())?;
    let wants_address = question.ends_with(&ADDRESS_QUESTION);
    let counts = [0, 1, 0, wants_address.into(), 0, 0, 0, 0];
    let mut answer = [header.get(..2)?, &FLAGS, &counts, question].concat();
    if wants_address {
        answer.extend(ANSWER_START.into_iter().chain(address.octets()));
    }
    Some(answer)
}

#[cfg(test)]
mod tests {
    use super::answer;

    #[test]
    fn only_ipv4_questions_get_an_address() {
        let query = |kind: u8| {
            [
                b"id\x01\0\0\x01\0\0\0\0\0\0\x03api\x04test\0\0",
                &[kind, 0, 1][..],
            ]
            .concat()
        };
        let answer = |query: &[u8]| answer(query, [192, 0, 2, 1].into());
        let (ipv4, ipv6) = (answer(&query(1)).unwrap(), answer(&query(28)).unwrap());
        assert!(ipv4.starts_with(b"id") && ipv4.ends_with(&[192, 0, 2, 1]));
        assert_eq!((ipv4[7], ipv6[7]), (1, 0));
        assert_eq!(ipv6[12..], query(28)[12..]);
        assert_eq!(answer(&query(1)[..20]), None);
    }
}
