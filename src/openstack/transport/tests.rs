use super::*;

#[test]
fn the_pause_is_what_retry_after_asks_by_the_clouds_clock_up_to_a_minute() {
    for (asked, milliseconds) in [
        ("7", 7_000),
        ("0", 0),
        ("3600", 60_000),
        ("Fri, 02 Jan 2026 03:04:25 GMT", 20_000),
        ("Sat, 03 Jan 2026 03:04:05 GMT", 60_000),
        ("Fri, 02 Jan 2026 03:04:00 GMT", 100),
        ("-1", 100),
        ("soon", 100),
    ] {
        let headers = [
            (DATE, "Fri, 02 Jan 2026 03:04:05 GMT"),
            (RETRY_AFTER, asked),
        ];
        let reply = Reply {
            status: 429,
            headers: HeaderMap::from_iter(headers.map(|(name, it)| (name, it.parse().unwrap()))),
            body: Default::default(),
        };
        let pause = Retries::new().next_pause(reply.retry_after());
        assert_eq!(pause, Duration::from_millis(milliseconds), "{asked}");
    }
}
