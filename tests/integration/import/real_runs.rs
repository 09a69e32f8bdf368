use super::cluster::*;
use super::server::*;

#[test]
#[ignore]
fn explore() {
    for case in std::env::var("CASES").unwrap().split(',') {
        for run in std::env::var("RUNS").unwrap().split(',') {
            let cluster = Cluster::of(case, run.parse().unwrap());
            let server = Server::with(&cluster.samples());
            let project = cluster.project();
            let flags = std::env::var("FLAGS").unwrap_or(
                if case.starts_with("queue") { "--completed requests_total" } else { "" }.into(),
            );
            let out = project.run(&server.import(LENGTH, &flags));
            if std::env::var("V").is_ok() || out.status != Some(0) {
                println!("{out}");
            }
            if out.status != Some(0) {
                continue;
            }
            project.shell(&format!(
                "rm -rf /tmp/x/{case}; mkdir -p /tmp/x/{case}; cp -r . /tmp/x/{case}"
            ));
            let json = project.json("out/import.json");
            let w = &json["workloads"][0];
            let file = w["numbers"][0]["value"]["file"].as_str().unwrap();
            let sum: f64 = project
                .read(&format!("out/{file}"))
                .lines()
                .skip(1)
                .map(|l| l.split_once(',').unwrap().1.parse::<f64>().unwrap() * 15.0)
                .sum();
            let num = |k: &str| {
                w["numbers"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|n| n["key"] == k)
                    .map(|n| format!("{} {}", n["value"], n["basis"]))
                    .unwrap_or_default()
            };
            println!(
                "{case} {run}: traffic {:.3} startup {} /{} podh {:.3} vs real {:.3} cap {} st {} conc {} cause {}",
                sum / cluster.arrived_by(LENGTH),
                num("startup"),
                cluster.startup(),
                w["backtest"]["podHoursError"].as_f64().unwrap(),
                w["backtest"]["simulatedPodHours"].as_f64().unwrap()
                    / cluster.run.scores["podHours"].as_f64().unwrap(),
                num("serves.perPod"),
                num("serves.serviceTime"),
                num("serves.concurrency"),
                w["backtest"]["firstDivergence"]["cause"]["id"]
            );
        }
    }
}
