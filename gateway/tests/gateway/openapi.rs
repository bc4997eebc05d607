use std::{env, fs, path::Path};

use crate::fixture::*;

#[tokio::test]
async fn the_openapi_file_is_what_the_routes_give_and_every_reference_leads_somewhere() {
    let (_, document) = Fixture::start().await.get("openapi.json", "").await;
    let (path, current) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("openapi.json"), format!("{document:#}\n"));
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(&path, &current).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap() == current,
        "run `UPDATE_SCHEMA=1 scripts/test --test gateway`"
    );

    let references =
        Vec::from_iter(current.split(r##""$ref": "#"##).skip(1).filter_map(|rest| rest.split('"').next()));
    assert!(references.contains(&"/components/schemas/MemberView"));
    for reference in references {
        assert!(document.pointer(reference).is_some(), "{reference}");
    }
}
