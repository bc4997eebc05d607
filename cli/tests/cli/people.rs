//! `jarvis user`, `jarvis workspace` and `jarvis token`.

use serde_json::json;

use crate::home::*;

#[tokio::test]
async fn users_and_workspaces_are_added_to_a_fresh_home() {
    let mut home = Home::new().await;
    let zoe = only(home.run(&["user", "add", "Zoë", "--role", "admin", "--json"]).await.succeeded().json());
    assert_eq!((&zoe["username"], &zoe["workspaces"][0]["role"]), (&json!("zoë"), &json!("admin")));
    assert!(home.path("owner-password").exists());
    let team = only(
        home.run(&["workspace", "add", "Payments", "--owner", "ZOË", "--json"]).await.succeeded().json(),
    );

    home.env.push(("JARVIS_PASSWORD", "correct horse".into()));
    let added = home.run(&["user", "add", "alan", "--workspace", "payments"]).await.succeeded();
    assert_eq!(added.stdout, "Added alan: member of `Payments`\n");
    home.run(&["user", "add", "grace", "--workspace", team["id"].as_str().unwrap()]).await.succeeded();

    home.run(&["user", "profile", "--user", "alan", "--name", " Alan Turing "]).await.succeeded();
    assert_eq!(home.run(&["user", "profile", "--user", "alan"]).await.stdout, "Alan Turing\n");
    assert_eq!(home.run(&["user", "profile"]).await.stdout, "owner\n");

    let users = home.run(&["user", "list", "--json"]).await.succeeded();
    assert_eq!(users.column("username"), ["owner", "zoë", "alan", "grace"]);
    assert!(!users.stdout.contains(zoe["password"].as_str().unwrap()) && !users.stdout.contains("argon2"));
    let workspaces = home.run(&["workspace", "list"]).await.succeeded().stdout;
    assert_eq!(
        workspaces,
        "owner: owner (owner), zoë (admin)\nPayments: zoë (owner), alan (member), grace (member)\n"
    );
}

#[tokio::test]
async fn duplicates_and_bad_names_are_refused_and_leave_nothing_behind() {
    let mut home = Home::new().await;
    home.run(&["workspace", "add", "Payments"]).await.succeeded();
    let long = "x".repeat(65);
    let refused: [(&[&str], &str); 11] = [
        (&["user", "profile", "--name", " "], "1 to 64 printable"),
        (&["user", "add", " Owner"], "`owner` is taken"),
        (&["user", "add", " "], "1 to 64 printable"),
        (&["user", "add", "a\u{1b}[2Jb"], "1 to 64 printable"),
        (&["user", "add", "alan", "--role", "king"], "owner, admin, member"),
        (&["user", "add", "alan", "--workspace", "Sales"], "no Workspace \"Sales\""),
        (&["workspace", "add", "payments "], "already a Workspace called `Payments`"),
        (&["workspace", "add", ""], "1 to 64 printable"),
        (&["workspace", "add", &long], "1 to 64 printable"),
        (&["workspace", "add", "a\nb"], "1 to 64 printable"),
        (&["workspace", "add", "Sales", "--owner", "alan"], "no User \"alan\""),
    ];
    for (arguments, cause) in refused {
        assert_eq!(home.run(arguments).await.failed(&[cause]).stdout, "");
    }
    home.env.push(("JARVIS_PASSWORD", "short".into()));
    home.run(&["user", "add", "alan"]).await.failed(&["8 to 256"]);

    assert_eq!(home.run(&["user", "list", "--json"]).await.column("username"), ["owner"]);
    assert_eq!(home.run(&["workspace", "list", "--json"]).await.column("name"), ["owner", "Payments"]);
}

#[tokio::test]
async fn members_invitations_and_tokens_are_managed() {
    let home = Home::new().await;
    let run = async |line: &str| home.run(&Vec::from_iter(line.split(' '))).await;
    for line in ["user add alan", "workspace add Payments", "workspace rename Billing --workspace payments"] {
        run(line).await.succeeded();
    }
    let role = |role| format!("workspace set-role alan {role} --workspace billing");
    assert_eq!(run(&role("member")).await.stdout, "Billing: owner (owner), alan (member)\n");
    assert_eq!(run(&role("admin")).await.stdout, "Billing: owner (owner), alan (admin)\n");
    run("workspace remove owner --workspace billing").await.failed(&["needs an owner"]);
    run("workspace set-role owner member").await.failed(&["first User stays"]);

    let invitation = only(run("workspace invite --role admin --json").await.json());
    let listed = run("workspace invitations").await.stdout;
    assert!(listed.contains("admin") && !listed.contains(invitation["code"].as_str().unwrap()));
    let withdraw = format!("workspace withdraw {}", invitation["id"].as_str().unwrap());
    run(&withdraw).await.succeeded();
    run(&withdraw).await.failed(&["jarvis workspace invitations"]);

    let token = only(run("token add bot --days 30 --user alan --json").await.json());
    assert!(token["token"].as_str().unwrap().starts_with("jarvis_"));
    assert_eq!(run("token list --user alan --json").await.column("name"), ["bot"]);
    let revoke = format!("token revoke {}", token["id"].as_str().unwrap());
    run(&revoke).await.failed(&["jarvis token list"]);
    run(&format!("{revoke} --user alan")).await.succeeded();
    assert_eq!(run("token list --user alan").await.succeeded().stdout, "");

    assert_eq!(run("workspace remove alan").await.stdout, "owner: owner (owner)\n");
    run("token add bot --user alan").await.failed(&["no Member"]);
}

#[tokio::test]
async fn a_password_is_reset_while_the_core_runs() {
    let home = Home::new().await;
    let _core = home.start(&["core", "--link", "127.0.0.1:0"]);
    let url = format!("http://{}", home.core_address().await);
    let as_owner =
        |password: &str| jarvis_client::RestClient::with_password(&url, "owner", password).unwrap();
    let first = as_owner(std::fs::read_to_string(home.path("owner-password")).unwrap().trim());
    first.get::<serde_json::Value>("me").await.unwrap();

    let reset = only(home.run(&["user", "password", "--json"]).await.succeeded().json());
    assert!(first.get::<serde_json::Value>("me").await.is_err() && !home.path("owner-password").exists());
    as_owner(reset["password"].as_str().unwrap()).get::<serde_json::Value>("me").await.unwrap();
    home.run(&["user", "password", "alan"]).await.failed(&["no User \"alan\""]);
}
