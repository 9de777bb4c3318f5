//! The server, its private Postgres, and the commands that are its clients.

mod support;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use support::*;

const EVENT: &str = r#"{"event_id": "e-17", "session_id": "s-42", "timestamp": "2026-03-02T09:15:00Z",
 "agent_phase": "code_analysis", "tool_name": "python_ast_parser",
 "input": {"file_path": "/shop/billing.py", "target_line": 12},
 "output": {"entity_type": "FunctionDef", "entity_name": "charge_card",
            "parameters": ["card", "amount"], "dependencies": ["decimal", "uuid"]}}"#;

fn kill(pid: i32) {
    kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
}

fn sorted(list: &Value, describe: impl Fn(&Value) -> String) -> Vec<String> {
    let mut described: Vec<String> =
        list.as_array().unwrap().iter().map(describe).map(|it| it.replace('"', "")).collect();
    described.sort();
    described
}

#[test]
fn an_event_gives_its_graph_and_survives_restarts_and_crashes() {
    let home = Home::new();
    let server = home.server();
    assert_eq!(server.post_events(EVENT), json!({"accepted": 1, "duplicates": 0, "rejected": []}));
    assert_eq!(server.post_events(EVENT), json!({"accepted": 0, "duplicates": 1, "rejected": []}));
    let graph = server.get("/api/sessions/s-42/graph");
    let name =
        |id: &Value| graph["nodes"].as_array().unwrap().iter().find(|node| node["id"] == *id).unwrap()["name"].clone();
    assert_eq!(
        sorted(&graph["nodes"], |it| format!("{} {} {}", it["kind"], it["name"], it["signature"])),
        [
            "ANALYZE Analysed `charge_card` null",
            "external decimal null",
            "external uuid null",
            "function charge_card charge_card(card, amount)"
        ]
    );
    assert_eq!(
        sorted(&graph["edges"], |it| format!("{} {} {}", name(&it["from"]), it["kind"], name(&it["to"]))),
        ["Analysed `charge_card` TARGETS charge_card", "charge_card DEPENDS_ON decimal", "charge_card DEPENDS_ON uuid"]
    );

    assert!(home.run(&["stop"]).status.success() && !home.path("data/postgres/postmaster.pid").exists());
    assert!(refusal(home.run(&["status"])).contains("no server is running"));
    assert_eq!(home.server().get("/api/sessions/s-42/graph"), graph);
    kill(home.server().pid);
    assert_eq!(home.server().get("/api/sessions/s-42/graph"), graph);
    let postgres = std::fs::read_to_string(home.path("data/postgres/postmaster.pid")).unwrap();
    kill(home.server().pid);
    kill(postgres.lines().next().unwrap().parse().unwrap());
    assert_eq!(home.server().get("/api/sessions/s-42/graph"), graph);
}

#[test]
fn events_shuffled_and_sent_twice_give_the_same_graph() {
    let log = std::fs::read_to_string(fixture("sightline.jsonl")).unwrap();
    let shop = Home::new();
    shop.make_shop();
    let log = log.replace("/home/dev/shop", shop.path("shop").to_str().unwrap());
    let in_order = shop.server();
    let shuffled = Home::new();
    in_order.post_events(&log);
    let server = shuffled.server();
    let mut events = log.lines().chain(log.lines()).collect::<Vec<_>>();
    fastrand::Rng::with_seed(7).shuffle(&mut events);
    for event in events {
        server.post_events(event);
        server.get("/api/sessions/events-story/report");
    }
    for path in ["report", "graph", "graph?step=2", "graph?step=3"].map(|it| format!("/api/sessions/events-story/{it}"))
    {
        assert_eq!(server.get(&path), in_order.get(&path), "{path}");
    }
    assert_eq!(server.get("/api/sessions/events-story/report")["verdict"], "red");
}

#[test]
fn imports_started_together_with_no_server_all_succeed() {
    let home = Home::new();
    let start = |name: &str| {
        home.command(&["import", &fixture(name), "--json"]).stdout(std::process::Stdio::piped()).spawn().unwrap()
    };
    let imports = ["codex.jsonl", "claude-code.jsonl", "codex.jsonl"].map(start);
    let printed =
        imports.map(|import| serde_json::from_slice::<Value>(&import.wait_with_output().unwrap().stdout).unwrap());
    assert_eq!(printed[0], json!({"session_id": "codex-story", "format": "codex", "tool_calls": 5}));
    assert_eq!((&printed[1]["tool_calls"], &printed[2]), (&json!(7), &printed[0]));
    assert_eq!(home.server().get("/api/sessions").as_array().unwrap().len(), 2);
}

#[test]
fn a_longer_file_adds_what_is_new_and_another_file_gets_another_id() {
    let home = Home::new();
    let log = std::fs::read_to_string(fixture("claude-code.jsonl")).unwrap();
    let import = |text: &str| {
        home.write("log", text);
        String::from_utf8(home.run(&["import", "log"]).stdout).unwrap()
    };
    let subagent = log.lines().skip(1).take(3).map(|line| {
        line.replace(r#""isSidechain": false"#, r#""isSidechain": true, "agentId": "a""#)
            .replace("\"u", "\"a-u")
            .replace("a-use", "use")
            .replace("a-uuid", "uuid")
            .replace("t1", "a1")
    });
    assert!(
        import(&subagent.collect::<Vec<_>>().join("\n"))
            .starts_with("claude-story: claude-code, 1 tool call, 3 new records")
    );
    assert!(import(&log[..log.len() - 20]).starts_with("claude-story: claude-code, 7 tool calls, 18 new records"));
    assert!(import(&log).starts_with("claude-story: claude-code, 7 tool calls, 1 new record;"));
    assert!(import(&log).contains("0 new records"));
    let report = home.json(&["report", "claude-story", "--json"]);
    assert_eq!(
        (&report["subagent_tool_calls"], &report["test_after_last_edit"], &report["warnings"]),
        (&json!(2), &json!("passed"), &json!([]))
    );
    assert!(import(&log.replace("\"u1\"", "\"other\"")).starts_with("claude-story-"));
}

#[test]
fn a_session_is_analysed_again_after_its_checkout_is_gone() {
    let home = Home::new();
    let log = std::fs::read_to_string(fixture("codex.jsonl")).unwrap();
    home.make_shop();
    let expected = home.json(&["report", &fixture("codex.jsonl"), "--repo", "shop", "--json"]);
    home.write("log", &log.lines().take(6).collect::<Vec<_>>().join("\n"));
    home.json(&["import", "log", "--repo", "shop", "--json"]);
    home.run(&["stop"]);
    std::fs::remove_dir_all(home.path("shop")).unwrap();
    home.json(&["import", &fixture("codex.jsonl"), "--json"]);
    assert_eq!(home.json(&["report", "codex-story", "--json"]), expected);
}

#[test]
fn only_health_and_assets_are_open_and_host_and_origin_are_checked() {
    let home = Home::new();
    let server = home.server();
    let anonymous = |path: &str| server.agent.get(format!("{}{path}", server.url)).call().unwrap();
    assert_eq!(["/healthz", "/pkg/sightline.css"].map(|path| anonymous(path).status().as_u16()), [200; 2]);
    for path in [
        "/",
        "/?token=wrong",
        "/sessions/a",
        "/api/sessions",
        "/api/stream",
        "/api/events",
        "/api/import",
        "/api/sessions/a/report",
    ] {
        assert_eq!(anonymous(path).status(), 401, "{path}");
    }
    let signed_in = anonymous(&format!("/?token={}", server.token));
    assert!(signed_in.status() == 200 && signed_in.headers()["set-cookie"].to_str().unwrap().contains("HttpOnly"));
    let with =
        |name: &str, value: &str| server.request("/api/sessions").header(name, value).call().unwrap().status().as_u16();
    assert_eq!(
        [
            with("Host", "other.example"),
            with("Origin", "http://other.example"),
            with("Origin", "null"),
            with("Origin", &server.url)
        ],
        [403, 403, 403, 200]
    );
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&home.path("data/token").metadata().unwrap()) & 0o077, 0);
}

#[test]
fn the_stream_resumes_with_no_gap_and_no_repeat() {
    let home = Home::new();
    let server = home.server();
    let post = |seq: u32| server.post_events(&json!({"session_id": "a b/c", "seq": seq, "tool_name": "x"}).to_string());
    let open = |cursor: &str| {
        BufReader::new(
            server
                .request("/api/sessions/a%20b%2Fc/stream")
                .header("Last-Event-ID", cursor)
                .call()
                .unwrap()
                .into_body()
                .into_reader(),
        )
        .lines()
    };
    let next = |lines: &mut dyn Iterator<Item = std::io::Result<String>>| {
        let message: Value =
            serde_json::from_str(&lines.map(Result::unwrap).find(|line| line.starts_with("data:")).unwrap()[5..])
                .unwrap();
        (message["cursor"].to_string(), sorted(&message["steps"], |step| step["number"].to_string()))
    };
    post(1);
    let mut stream = open("0");
    assert_eq!(next(&mut stream).1, ["1"]);
    post(2);
    let (cursor, steps) = next(&mut stream);
    assert_eq!(steps, ["2"]);
    post(3);
    post(4);
    assert_eq!(next(&mut open(&cursor)).1, ["3", "4"]);
}

#[test]
fn a_busy_port_and_an_unreachable_database_are_named() {
    let home = Home::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let message = refusal(home.run(&["--no-open", "--port", &port]));
    assert!(message.contains(&format!("port {port}")) && message.contains("--port"), "{message}");
    let url = format!("postgres://shop:hunter2@localhost/shop?host={}", home.path("nothing").display());
    let message = refusal(
        home.command(&["import", &fixture("codex.jsonl")]).env("SIGHTLINE_DATABASE_URL", url).output().unwrap(),
    );
    assert!(
        message.contains("cannot reach Postgres at")
            && message.contains("SIGHTLINE_DATABASE_URL")
            && !message.contains("hunter2"),
        "{message}"
    );
}

#[test]
fn a_deep_data_folder_with_spaces_works_and_can_serve_as_an_external_database() {
    let home = Home::new();
    let other = Home::new();
    let deep = home.path(&"a long name ".repeat(10)).join("data");
    let run = |arguments: &[&str]| home.command(arguments).env("SIGHTLINE_DATA_DIR", &deep).output().unwrap();
    let imported = run(&["import", &fixture("codex.jsonl")]);
    let pid_file = std::fs::read_to_string(deep.join("postgres/postmaster.pid")).unwrap_or_default();
    let url = format!("postgres://sightline@localhost/postgres?host={}", pid_file.lines().nth(4).unwrap_or_default());
    let external = other.command(&["report", "codex-story"]).env("SIGHTLINE_DATABASE_URL", url).output().unwrap();
    run(&["stop"]);
    assert!(imported.status.success() && external.status.success(), "{imported:?} {external:?}");
    assert!(!other.path("data/postgres").exists());
}

#[test]
fn a_stored_base_holds_after_its_commit_has_left_the_repository() {
    let home = Home::new();
    home.make_shop();
    home.json(&["import", &fixture("codex.jsonl"), "--repo", "shop", "--json"]);
    let before = home.json(&["report", "codex-story", "--json"]);
    assert_eq!(before["reasons"][0]["rule"], "broken-call");

    home.write("shop/cart.py", "class Cart:\n    def total(self, rate):\n        return 1\n");
    home.write("shop/invoice.py", "");
    for line in [
        "commit --quiet --all --amend --message=Squashed",
        "reflog expire --expire=now --all",
        "gc --quiet --prune=now",
    ] {
        git(&home.path("shop"), line);
    }
    assert!(home.run(&["rebuild"]).status.success());
    assert_eq!(home.json(&["report", "codex-story", "--json"]), before);
}
