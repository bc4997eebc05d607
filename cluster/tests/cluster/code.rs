use jarvis_cluster::{Authority, PairingCode};
use proptest::prelude::*;

fn code(address: &str) -> PairingCode {
    PairingCode::generate(&Authority::load(&Authority::generate().unwrap()).unwrap(), address).unwrap()
}

#[test]
fn a_code_reads_back_however_it_was_retyped() {
    for address in ["127.0.0.1:7413", "[::1]:7413", "jarvis.example.com:443"] {
        let code = code(address);
        let text = code.to_string();
        let letters = text.rsplit_once('/').unwrap().1;
        let lookalikes = letters.replace('O', "0").replace('I', "1").replace('B', "8");
        for letters in [letters, &letters.to_lowercase(), &letters.replace('-', " "), &lookalikes] {
            assert!(format!(" {address}/{letters}\r\n").parse::<PairingCode>().unwrap() == code, "{letters}");
        }
    }
}

#[test]
fn a_damaged_code_is_refused_without_being_repeated() {
    let text = code("127.0.0.1:7413").to_string();
    let letters = text.rsplit_once('/').unwrap().1;
    let cases = [
        (letters.to_owned(), "no address"),
        (format!("server/{letters}"), "HOST:PORT"),
        (text[..text.len() - 3].to_owned(), "40 letters"),
        (format!("{text}-AAAAAAAA"), "40 letters"),
    ];
    for (damaged, cause) in cases {
        let error = format!("{:#}", damaged.parse::<PairingCode>().err().unwrap());
        assert!(error.contains(cause) && !error.contains(&letters[..8]), "{error}");
    }
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(512))]

    #[test]
    fn whatever_is_read_is_written_back_as_the_same_code(text in "[a-z:/.é]{0,6}(:7413/)?[A-Za-z0-9é-]{38,42}") {
        if let Ok(code) = text.parse::<PairingCode>() {
            prop_assert!(code.to_string().parse::<PairingCode>().unwrap() == code);
        }
    }
}
