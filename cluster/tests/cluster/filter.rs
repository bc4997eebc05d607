use jarvis_cluster::{Filter, Identity};
use jarvis_protocol::DeviceId;
use jarvis_testkit::wire::{self, GROUP};
use proptest::{collection::vec, prelude::*, sample::Index};

const LINK: u64 = 41;
const MAILROOM: u64 = 3;
const DEVICE: &str = "01900000-0000-7000-8000-000000000001";

fn filter() -> Filter {
    Filter::new(Identity::Device(DEVICE.parse::<DeviceId>().unwrap()), LINK, MAILROOM)
}

#[test]
fn an_honest_peer_passes() {
    let mut filter = filter();
    let frames = [
        wire::name(&format!("{DEVICE}@device")),
        wire::spawn(9),
        wire::join(GROUP, 9),
        wire::control(9, &[]),
    ];
    for frame in frames {
        assert!(filter.pass(&frame).unwrap().is_some());
    }
    assert_eq!(filter.pass(&[]), Ok(None));
    let cast = filter.pass(&wire::cast(MAILROOM, "1/tell/0", b"{}", b"")).unwrap().unwrap();
    assert_eq!(wire::field(&cast, &[2, 1, 2]).unwrap(), b"{}");
}

fn frame() -> impl Strategy<Value = Vec<u8>> {
    let name = prop_oneof![Just(format!("{DEVICE}@device")), Just("a@core".to_owned())];
    let whole = prop_oneof![
        name.prop_map(|name| wire::name(&name)),
        (1..3u64).prop_map(wire::spawn),
        (prop_oneof![Just(GROUP), Just("cores")], 1..3u64).prop_map(|(group, pid)| wire::join(group, pid)),
        Just(wire::list_peers()),
        (2..5u64).prop_map(wire::call),
        (2..5u64, any::<u64>()).prop_map(|(to, stamp)| wire::cast(
            to,
            "1/tell/0",
            b"{}",
            &stamp.to_be_bytes()
        )),
    ];
    // Protobuf merges frames that are joined, which could hide one behind another.
    (vec(whole, 1..3), proptest::option::weighted(0.3, (any::<Index>(), any::<u8>()))).prop_map(
        |(frames, damage)| {
            let mut bytes = frames.concat();
            if let Some((place, byte)) = damage {
                *place.get_mut(&mut bytes) = byte;
            }
            bytes
        },
    )
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(2048))]

    #[test]
    fn whatever_passes_keeps_every_rule(frames in vec(frame(), 1..8)) {
        let mut filter = filter();
        let mut actors = std::collections::BTreeSet::new();
        for passed in frames.iter().filter_map(|frame| filter.pass(frame).ok().flatten()) {
            let field = |path: &[u32]| wire::field(&passed, path);
            if field(&[2]).is_some() {
                prop_assert_eq!(wire::number_at(&passed, &[2, 1, 1]), Some(MAILROOM));
                prop_assert_eq!(wire::number_at(&passed, &[2, 1, 6]), Some(LINK));
                prop_assert_eq!(field(&[2, 2]), None);
            }
            if let Some(name) = field(&[1, 1, 1]) {
                prop_assert_eq!(name, format!("{DEVICE}@device#{LINK}").into_bytes());
            }
            prop_assert!(field(&[3, 5]).is_none() || field(&[3, 5, 1]) == Some(GROUP.into()));
            prop_assert_eq!(field(&[3, 7]), None);
            actors.extend([&[3, 1, 1, 1], &[3, 5, 2, 1]].iter().filter_map(|path| wire::number_at(&passed, *path)));
            prop_assert!(actors.len() <= 1);
        }
    }
}
