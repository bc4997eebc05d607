use std::path::Path;

use jarvis_cluster::ClusterFile;

const A: &str = "[nodes.a]\ngateway = '127.0.0.1:7421'\nlink = '127.0.0.1:7431'\n";

#[test]
fn the_example_has_three_nodes_however_it_is_saved() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cluster.toml");
    let example = ClusterFile::load(&path).unwrap();
    let windows = format!("\u{feff}{}", std::fs::read_to_string(path).unwrap().replace('\n', "\r\n"));
    for name in ["a", "b", "c"] {
        assert_eq!(example.node(name).unwrap(), ClusterFile::parse(&windows).unwrap().node(name).unwrap());
    }
    assert!(example.node("d").unwrap_err().to_string().contains("a, b, c"));
}

#[test]
fn each_mistake_is_named() {
    let cases = [
        (String::new(), "no [nodes.NAME] table"),
        (A.replace("gateway", "gatway"), "line 2: unknown field `gatway`"),
        (A.replace("link = '127.0.0.1:7431'", ""), "missing field `link`"),
        (A.replace("127.0.0.1:7431", "server:7431"), "a host name goes in `advertise`"),
        (A.replace("7431", "7421"), "the same `gateway` and `link`"),
        (A.replace("127.0.0.1:7431", "0.0.0.0:7431"), "say which one others dial"),
        (format!("{A}advertise = 'https://server'"), "HOST:PORT"),
        (A.replace("nodes.a", "nodes.'a@core'"), "cannot name a node"),
        (A.replace("nodes.a", "nodes.local"), "choose another"),
        (format!("{A}{A}"), "line 4: duplicate key"),
        (format!("{A}{}", A.replace("nodes.a", "nodes.b")), "`a` and `b` are both at 127.0.0.1:7431"),
        ("database = postgres://me:hunter2@host/db".into(), "line 1"),
    ];
    for (text, cause) in cases {
        let error = format!("{:#}", ClusterFile::parse(&text).err().expect(cause));
        assert!(error.contains(cause) && !error.contains("hunter2"), "{cause}: {error}");
    }
}
