use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn specs() -> impl Strategy<Value = Value> {
    let some = |choices: Vec<Value>| prop::sample::subsequence(choices, 1..3).prop_shuffle();
    let ports = some(vec![
        json!({"port": 1}),
        json!({"port": 2, "name": "n"}),
        json!({"port": 3}),
    ]);
    let tags = some(vec![json!("a"), json!("b"), json!("c")]);
    (ports, tags, "[xy]", "[pq]").prop_flat_map(|(ports, tags, key, text)| {
        let members = vec![
            ("a", json!(text)),
            ("ports", ports.into()),
            ("tags", tags.into()),
            ("nested", json!({&key: text})),
            ("selector", json!({&key: text})),
            ("free", json!({&key: {&text: 1}})),
        ];
        prop::sample::subsequence(members, 1..6).prop_map(Value::from_iter)
    })
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    #[test]
    fn applying_twice_changes_nothing(steps in prop::collection::vec(("[ab]", specs()), 1..6)) {
        let mut live = None;
        for (manager, spec) in steps {
            let once = applied(live.as_ref(), &manager, spec.clone());
            let later = Writer { time: LATE, ..writer(&manager) };
            let twice = apply(&schema(), Some(&once), &object(spec), &later, false).unwrap();
            prop_assert_eq!(&once, &twice);
            live = Some(once);
        }
    }

    #[test]
    fn a_sole_applier_gets_exactly_what_it_applied(first in specs(), second in specs()) {
        let live = applied(None, "one", first);
        prop_assert_eq!(applied(Some(&live), "one", second.clone()), applied(None, "one", second));
    }
}
