//! Holds the `schema` method to the JSON Schema Test Suite:
//! `cargo run -p countersign-checks --example schema_suite -- FOLDER`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io, thread};

use countersign_checks::json::Json;
use countersign_checks::{Budget, Finding, STACK_BYTES, Schema, SchemaOptions};
use serde::Deserialize;

/// Where the suite expects its remote documents to be served.
const REMOTE: &str = "http://localhost:1234/";

#[derive(Deserialize)]
struct Group {
    description: String,
    schema: Json,
    tests: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    description: String,
    data: Json,
    valid: bool,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: schema_suite FOLDER")?);
    let suite = thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || run(&folder))?;
    let Tally {
        passed,
        failed,
        skipped,
    } = suite.join().map_err(|_| "the suite panicked")??;
    println!("{passed} passed, {failed} failed, {skipped} skipped");
    Ok(if failed == 0 && passed > 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn run(folder: &Path) -> Result<Tally, String> {
    let mut tally = Tally::default();
    for file in json_files(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        let name = file.display();
        let text = fs::read_to_string(&file).map_err(|error| format!("{name}: {error}"))?;
        let groups: Vec<Group> =
            serde_json::from_str(&text).map_err(|error| format!("{name}: {error}"))?;
        for group in groups {
            let schema = Schema::compile(
                &group.schema,
                SchemaOptions {
                    strict: false,
                    formats: false,
                },
            );
            if schema
                .as_ref()
                .is_err_and(|refusal| needs_remote(&group, refusal))
            {
                tally.skipped += group.tests.len();
                continue;
            }
            for case in &group.tests {
                match schema
                    .as_ref()
                    .map(|schema| schema.check(&case.data, &mut Budget::default()))
                {
                    Ok(Finding::Pass) if case.valid => tally.passed += 1,
                    Ok(Finding::Fail(_)) if !case.valid => tally.passed += 1,
                    outcome => {
                        tally.failed += 1;
                        eprintln!(
                            "{name}: {}: {}: {outcome:?}",
                            group.description, case.description
                        );
                    }
                }
            }
        }
    }
    Ok(tally)
}

/// Some schemas name the remote host only as their own `$id`, and those must run.
fn needs_remote(group: &Group, refusal: &str) -> bool {
    group.schema.text().contains(REMOTE)
        && refusal.contains("nothing is fetched")
        && refusal.contains(REMOTE)
}

fn json_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(json_files(&path)?);
        } else if path
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
