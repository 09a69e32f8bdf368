//! The client, against a server that refuses, stalls and sends what it shouldn't.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use super::mock::{Answer, Mock, Request, api_error, http};
use super::result::Imported;
use super::steady::{SCALED_OBJECT, project};
use crate::harness::{Output, Project, assert_contains, edited};

const TOKEN: &str = "s3cr3t-t0ken";

/// The message of an import that must fail and write nothing, and the requests that it made.
#[track_caller]
fn refusal(flags: &str, answer: impl Fn(&Request) -> Answer + Send + 'static) -> (String, usize) {
    let (mock, project) = (Mock::new(answer), project());
    let message = project.run(&mock.import(flags)).refusal();
    assert!(!project.path("out").exists());
    (message, mock.requests().len())
}

#[track_caller]
fn imported(mock: &Mock, flags: &str) -> Imported {
    let imported = Imported::by(project(), &mock.import(flags));
    assert!(imported.load().iter().all(|rate| *rate == 100.0), "{}", imported.output);
    imported
}

#[test]
fn the_scenario_runs_offline_and_its_objective_only_needs_uncommenting() {
    let Imported { project, output, .. } = imported(&Mock::new(Request::as_usual), "");
    assert_contains(output, &["dryscale run out/scenario.yaml", "dryscale tune out/scenario.yaml"]);
    let run = project.exits(0, "run out/scenario.yaml --tries 0");
    assert!(!run.contains("trace-"), "{run}");
    project.write(
        "out/scenario.yaml",
        edited(&project.read("out/scenario.yaml"), "# expect:", "expect:"),
    );
    project.says(0, "test out", &["1 scenario: 1 passed"]);
    project.says(0, "tune out/scenario.yaml --budget 8", &["Recommended"]);
}

#[test]
fn no_query_asks_for_more_than_11_000_points() {
    let mock = Mock::new(Request::as_usual);
    assert_eq!(
        Imported::by(project(), &mock.import("").replace("--last 1h", "--last 2d")).load().len(),
        11_520
    );
    assert_eq!(mock.requests().iter().map(|it| it.instants().len()).max(), Some(11_000));
}

#[test]
fn the_last_hour_ends_by_the_servers_clock() {
    let clock = json!({"status": "success", "data": {"resultType": "scalar", "result": [1_800_000_060, "1800000060"]}});
    let mock = Mock::new(move |it| {
        if it.query() == "time()" { http("200 OK", "", clock.to_string()) } else { it.as_usual() }
    });
    let command = format!("import k8s.yaml --prometheus {} --last 1h --out out", mock.url);
    project().says(0, &command, &["Imported 2027-01-15 07:00:00 to 2027-01-15 08:00:00 UTC"]);
}

#[test]
fn credentials_and_headers_are_sent_and_never_written() {
    // This server echoes them in a warning.
    let echo = |request: &Request| {
        let mut reply = request.usual_reply();
        reply["warnings"] =
            json!([format!("partial result for {:?} and p4ssw0rd", request.headers.values())]);
        http("200 OK", "", reply.to_string())
    };
    let basic = "Basic YWRhOnA0c3N3MHJk";
    for (flag, variable, sent) in [
        ("--token-file token", None, format!("Bearer {TOKEN}")),
        ("", Some(("DRYSCALE_PROMETHEUS_TOKEN", TOKEN)), format!("Bearer {TOKEN}")),
        ("--basic-auth-file basic", Some(("DRYSCALE_PROMETHEUS_TOKEN", TOKEN)), basic.to_owned()),
        ("", Some(("DRYSCALE_PROMETHEUS_BASIC_AUTH", "ada:p4ssw0rd")), basic.to_owned()),
    ] {
        let (mock, project) = (
            Mock::new(echo),
            project().with("token", format!("\u{feff}{TOKEN}\r\n")).with("basic", "ada:p4ssw0rd\n"),
        );
        let mut command =
            project.command(&mock.import(&format!("{flag} --header 'X-Scope-OrgID: tenant-k3y'")));
        let output = Output::from(command.envs(variable).output().unwrap()).exits(0);
        assert!(
            mock.requests().iter().all(|it| it.headers["authorization"] == sent
                && it.headers["x-scope-orgid"] == "tenant-k3y")
        );
        assert_contains(&output.stderr, &["Prometheus warned: partial result", "[hidden]"]);
        let all = project
            .files("out")
            .into_values()
            .map(|it| String::from_utf8_lossy(&it).into_owned())
            .chain([output.to_string()]);
        let secrets = [
            sent.split_once(' ').unwrap().1,
            "tenant-k3y",
            if sent == basic { "p4ssw0rd" } else { TOKEN },
        ];
        all.for_each(|text| {
            secrets
                .iter()
                .for_each(|secret| assert!(!text.contains(secret), "{secret} is in:\n{text}"))
        });
    }
}

#[test]
fn a_mistake_in_reaching_the_server_repeats_no_secret() {
    let (mock, project) =
        (Mock::new(Request::as_usual), project().with("two-lines", format!("{TOKEN}\n{TOKEN}")));
    for (command, words) in [
        (mock.import("").replace("//", &format!("//ada:{TOKEN}@")), "holds credentials"),
        (mock.import("").replace(" --last", &format!("/?key={TOKEN} --last")), "has a `?`"),
        (mock.import("").replace(" --last", &format!("{TOKEN} --last")), "is no HTTP address"),
        (mock.import("").replace("http://", ""), "is no HTTP address"),
        (mock.import(&format!("--header 'Bearer {TOKEN}'")), "is no HTTP header"),
        (mock.import("--token-file two-lines"), "on one line"),
        (mock.import("--basic-auth-file two-lines"), "have no colon"),
        (mock.import("--ca-file two-lines"), "holds no certificate"),
        (mock.import("--workload wbe"), "no workload named `wbe`"),
        (mock.import("").replace("1h", "1m"), "from 5m to the limit of 92d"),
        (mock.import("").replace("1h", "93d"), "from 5m to the limit of 92d"),
        (
            mock.import("").replace("--last 1h", "--from 2027-01-01"),
            "`--from` is not before the end",
        ),
    ] {
        let message = project.run(&command).refusal();
        assert!(message.contains(words) && !message.contains(TOKEN), "{command}\n{message}");
    }
    assert!(mock.requests().is_empty());
}

#[test]
fn a_refusal_is_not_tried_again() {
    let (message, requests) =
        refusal(&format!("--header 'Cookie: id={TOKEN}; theme=dark'"), |it| {
            http("401 Unauthorized", "", format!("bad key {}\x1b[2J", &it.headers["cookie"][3..15]))
        });
    assert_contains(&message, &["answered 401 Unauthorized: bad key [hidden]", "--token-file"]);
    assert!(!message.contains('\x1b') && requests == 1);
    assert_contains(
        refusal("", |_| http("404 Not Found", "", "<html>Lost</html>")).0,
        &["answered 404 Not Found\n", "/prometheus"],
    );
}

#[test]
fn a_passing_failure_is_tried_three_times() {
    let busy = || api_error("503 Service Unavailable", "unavailable", "starting");
    imported(&Mock::new(move |it| if it.number % 3 < 2 { busy() } else { it.as_usual() }), "");
    let (message, requests) =
        refusal("", |_| http("429 Too Many Requests", "Retry-After: 0\r\n", "slow down"));
    assert_contains(message, &["after 3 tries", "429 Too Many Requests: slow down"]);
    assert_eq!(requests, 3);
}

#[test]
fn a_slow_server_is_waited_for_only_so_long() {
    imported(&Mock::new(|it| if it.number == 0 { None } else { it.as_usual() }), "--timeout 2s");
    let (message, requests) = refusal("--timeout 300ms", |_| None);
    assert_contains(message, &["after 3 tries", "did not answer within 300ms", "--timeout"]);
    assert_eq!(requests, 3);
}

#[test]
fn a_failure_half_way_leaves_an_earlier_import_as_it_was() {
    let Imported { project, .. } = imported(&Mock::new(Request::as_usual), "");
    let before = project.files("out");
    let cut_short = |it: &Request| {
        it.as_usual().map(|bytes| {
            bytes[..bytes.len() - if it.query().contains("irate") { 20 } else { 0 }].to_vec()
        })
    };
    assert_contains(
        project.run(&Mock::new(cut_short).import("--force")).refusal(),
        &["after 3 tries", "broke off"],
    );
    assert_eq!(project.files("out"), before);
}

#[test]
fn a_reply_that_is_not_of_the_api_is_refused() {
    let matrix = |values| {
        json!({"status": "success", "data": {"resultType": "matrix", "result": [{"metric": {}, "values": values}]}}).to_string()
    };
    for body in [
        "<html>Sign in</html>".into(),
        String::new(),
        "{\"status\": \"success\"}".into(),
        "[".repeat(100_000),
        matrix(json!([[1, "many"]])),
        matrix(json!([["now"]])),
    ] {
        assert_contains(
            refusal("", move |_| http("200 OK", "", &body)).0,
            &["not Prometheus' JSON"],
        );
    }
    assert_contains(
        refusal("", |_| Some(b"SSH-2.0-OpenSSH\r\n\r\n".to_vec())).0,
        &["can't be read", "check the URL"],
    );
}

#[test]
fn values_that_are_no_numbers_are_gaps() {
    let mock = Mock::new(|request| {
        let mut reply = request.usual_reply();
        if request.query().contains("irate") {
            let values = &mut reply["data"]["result"][0]["values"];
            (40..60)
                .for_each(|row| values[row][1] = ["NaN", "+Inf", "-Inf", "1e300"][row % 4].into());
            values[7][0] = 1e300.into();
        }
        http("200 OK", "", reply.to_string())
    });
    assert_eq!(imported(&mock, "").faults(), [("down", "13:10:00", 300.0)]);
}

#[test]
fn a_reply_has_a_limit_even_if_it_is_compressed() {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(&vec![b' '; 17 << 20]).unwrap();
    let packed = packer.finish().unwrap();
    let (message, _) = refusal("", move |it| {
        if it.query().contains("irate") {
            http("200 OK", "Content-Encoding: gzip\r\n", &packed)
        } else {
            it.as_usual()
        }
    });
    assert_contains(message, &["more than the limit of 16 MiB"]);
}

#[test]
fn a_query_that_is_refused_costs_only_its_own_number() {
    for refusal in [
        api_error("422 Unprocessable Entity", "execution", "not today"),
        api_error("503 Service Unavailable", "timeout", "not today"),
        http("422 Unprocessable Entity", "", "not today"),
    ] {
        let mock = Mock::new(move |it| {
            if it.query().contains("keda_build_info") { refusal.clone() } else { it.as_usual() }
        });
        let imported = imported(&mock, "");
        assert_contains(&imported.output.stderr, &["its numbers are lacking", "not today"]);
        assert_eq!(imported.project.json("out/import.json")["versions"][0]["basis"], "assumed");
    }
}

#[test]
fn only_the_given_server_is_contacted() {
    let other = Mock::new(Request::as_usual);
    for location in [other.url.clone(), other.url.replace("http:", "")] {
        let (message, _) = refusal("", move |it| {
            http("302 Found", &format!("Location: {location}{}\r\n", it.path), "")
        });
        assert_contains(message, &["redirects to", "which is not followed"]);
    }
    assert_contains(
        refusal("", |_| http("307 Temporary Redirect", "Location: /again\r\n", "")).0,
        &["redirects more than 3 times"],
    );

    // A redirect on the same server is followed. The manifest's address and a proxy are not used.
    let moved = |it: &Request| {
        http("308 Permanent Redirect", &format!("Location: /prometheus{}\r\n", it.path), "")
    };
    let mock = Mock::new(move |it| {
        if it.path.starts_with("/prometheus/api/v1/") { it.as_usual() } else { moved(it) }
    });
    let project = Project::new()
        .with("k8s.yaml", edited(SCALED_OBJECT, "http://prometheus.invalid", &other.url));
    let mut command = project.command(&mock.import(""));
    command
        .envs(["ALL_PROXY", "HTTP_PROXY", "http_proxy"].map(|name| (name, &other.url)))
        .env_remove("NO_PROXY")
        .env_remove("no_proxy");
    Output::from(command.output().unwrap()).exits(0);
    assert!(other.requests().is_empty());
}

#[test]
fn names_stay_text_in_queries_and_files() {
    let name = r#"a"} or up{b="</script x>.*"#;
    let manifest = edited(
        SCALED_OBJECT,
        "scaleTargetRef: {name: web}",
        &format!("scaleTargetRef: {{name: '{name}'}}"),
    );
    let mock = Mock::new(Request::as_usual);
    let long = "x".repeat(5_000);
    let flags = format!("--namespace 'sh\"op' --label 'a b={long}'");
    let imported = Imported::by(Project::new().with("k8s.yaml", manifest), &mock.import(&flags));
    let requests = mock.requests();
    assert_contains(
        requests.iter().map(Request::query).collect::<String>(),
        &[
            r#"namespace="sh\"op",deployment="a\"} or up{b=\"</script x>.*""#,
            r#"</script x>\\.\\*-"#,
        ],
    );
    for request in requests {
        promql_parser::parser::parse(request.query()).unwrap();
        assert_eq!(request.method == "POST", request.query().contains(&long));
    }
    assert!(!imported.project.read("out/import.html").contains("</script x>"));
    imported.project.exits(0, "run out/scenario.yaml --tries 0");
}
