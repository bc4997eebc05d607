use jarvis_orchestrator::talk::{Chain, LABELS, Scores};
use proptest::{prelude::*, test_runner::RngSeed};

fn rows(count: impl Into<prop::collection::SizeRange>, most: f32) -> impl Strategy<Value = Vec<Scores>> {
    prop::collection::vec(prop::array::uniform(-most..most), count)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn chances_of_labels_and_of_their_pairs_agree(
        sentences in rows(0..200, 40.0),
        transitions in rows(LABELS.len(), 10.0),
    ) {
        let chain = Chain::new(&sentences, &transitions);
        for at in 0..sentences.len() {
            prop_assert!((chain.chances(at).iter().sum::<f32>() - 1.0).abs() < 1e-4);
            for before in (0..LABELS.len()).filter(|_| at > 0) {
                let together: f32 = chain.chances_after(before, at).iter().sum();
                prop_assert!((together - chain.chances(at - 1)[before]).abs() < 1e-4);
            }
        }
    }
}
