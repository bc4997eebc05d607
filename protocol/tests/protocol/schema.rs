use std::{env, fs, path::Path};

#[test]
fn the_schema_file_is_what_the_types_give() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("schema.json");
    let current = format!("{:#}\n", jarvis_protocol::json_schema());
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(&path, &current).unwrap();
    }
    let is_current = fs::read_to_string(&path).unwrap() == current;
    assert!(is_current, "schema.json is out of date; run UPDATE_SCHEMA=1 scripts/test --test protocol");
}
