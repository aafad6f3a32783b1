//! Opening the database: its settings, its layout, and what to tell someone whose server will not do.

use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use countersign_core::storage::versions::FORMAT;
use mongodb::bson::{Document, doc};
use mongodb::error::{Error, ErrorKind};
use mongodb::options::{ClientOptions, IndexOptions, ReadConcern, ReadPreference, WriteConcern};
use mongodb::{Client, Database, IndexModel};

use super::abandoned;
use super::document::{LAYOUT, RECORDS};

const DEFAULT_DATABASE: &str = "countersign";
/// How long a request waits for a primary before it gets a 503.
const SELECTION_LIMIT: Duration = Duration::from_secs(3);
/// How long a starting server waits for an election.
const START_LIMIT: Duration = Duration::from_secs(30);
const CONNECTIONS: u32 = 32;

const INITIATE: &str = "mongosh --eval 'rs.initiate()'";

/// What a server says of itself.
#[derive(PartialEq)]
enum Standing {
    Standalone,
    Uninitiated,
    Electing,
    Ready,
}

pub async fn open(uri: &str) -> anyhow::Result<(Database, String)> {
    let (options, name) = options(uri).await?;
    let hosts: Vec<String> = options.hosts.iter().map(ToString::to_string).collect();
    let location = format!("{}/{name} (MongoDB)", hosts.join(","));
    let client = Client::with_options(options.clone()).map_err(|error| unusable(uri, &error))?;
    let database = client.database(&name);
    let prepared = tokio::time::timeout(START_LIMIT * 2, async {
        await_primary(&client, &options).await?;
        prepare(&database).await
    });
    match prepared
        .await
        .unwrap_or_else(|_| Err(anyhow!("it does not answer")))
    {
        Ok(()) => Ok((database, location)),
        Err(error) => bail!("cannot use {location} as the store: {}", explain(&error)),
    }
}

/// The URI chooses the servers and the credentials. It cannot weaken what the store promises.
async fn options(uri: &str) -> anyhow::Result<(ClientOptions, String)> {
    let mut options = ClientOptions::parse(uri)
        .await
        .map_err(|error| unusable(uri, &error))?;
    let name = options
        .default_database
        .clone()
        .unwrap_or_else(|| DEFAULT_DATABASE.into());
    options.app_name = Some(abandoned::app_name(&name));
    options.write_concern = Some(durable());
    options.read_concern = Some(ReadConcern::majority());
    options.selection_criteria = Some(ReadPreference::Primary.into());
    options
        .server_selection_timeout
        .get_or_insert(SELECTION_LIMIT);
    options.connect_timeout.get_or_insert(SELECTION_LIMIT);
    options.max_pool_size.get_or_insert(CONNECTIONS);
    Ok((options, name))
}

pub fn durable() -> WriteConcern {
    let mut concern = WriteConcern::majority();
    concern.journal = Some(true);
    concern
}

/// The driver quotes the parts of a URI that it cannot read, and any of them may be a piece of a password.
fn unusable(uri: &str, error: &Error) -> anyhow::Error {
    let lowercase = uri.to_lowercase();
    let may_hold_secrets = ["@", "password", "token", "secret"]
        .iter()
        .any(|it| lowercase.contains(it));
    let cause = match &*error.kind {
        ErrorKind::DnsResolve { .. } => "its SRV record was not found in DNS".into(),
        ErrorKind::InvalidTlsConfig { .. } | ErrorKind::Io(_) => {
            "its TLS files cannot be read".into()
        }
        _ if may_hold_secrets => "it is malformed".into(),
        kind => kind.to_string(),
    };
    anyhow!(
        "cannot use the MongoDB URI in --store: {cause}. Write it as mongodb://USER:PASSWORD@HOST:PORT/DATABASE, \
         with any of : / ? # [ ] @ % in the password percent-encoded"
    )
}

async fn await_primary(client: &Client, options: &ClientOptions) -> anyhow::Result<()> {
    let started = Instant::now();
    loop {
        let standing = match standing(client).await {
            Ok(standing) => standing,
            // The driver passes over a server that is no primary, so only asking it directly tells why.
            Err(error) if matches!(*error.kind, ErrorKind::ServerSelection { .. }) => {
                first_host(options)
                    .await
                    .ok()
                    .filter(|it| *it != Standing::Ready)
                    .ok_or(error)?
            }
            Err(error) => return Err(error.into()),
        };
        match standing {
            Standing::Ready => return Ok(()),
            Standing::Standalone => bail!(
                "it is a standalone server, and transactions need a replica set. One member is enough. \
                 Restart it with\n    mongod --replSet rs0 --dbpath YOUR_DATA\n\
                 (or replication.replSetName in mongod.conf), and then run, once,\n    {INITIATE}"
            ),
            Standing::Uninitiated => {
                bail!("its replica set has not been started. Run, once,\n    {INITIATE}")
            }
            Standing::Electing if started.elapsed() > START_LIMIT => {
                bail!(
                    "it has no primary; start a majority of the replica set, and name its members in the URI"
                )
            }
            Standing::Electing => tokio::time::sleep(Duration::from_millis(200)).await,
        }
    }
}

async fn standing(client: &Client) -> Result<Standing, Error> {
    let hello = client
        .database("admin")
        .run_command(doc! { "hello": 1 })
        .await?;
    let holds = |field| hello.get_bool(field).unwrap_or(false);
    let replicated = hello.contains_key("setName") || hello.get_str("msg") == Ok("isdbgrid");
    Ok(match (replicated, holds("isWritablePrimary")) {
        (true, true) => Standing::Ready,
        (true, false) => Standing::Electing,
        (false, _) if holds("isreplicaset") => Standing::Uninitiated,
        (false, _) => Standing::Standalone,
    })
}

async fn first_host(options: &ClientOptions) -> Result<Standing, Error> {
    let hosts = options.hosts.iter().take(1).cloned().collect::<Vec<_>>();
    let mut direct = ClientOptions::builder()
        .hosts(hosts)
        .direct_connection(true)
        .build();
    direct.tls.clone_from(&options.tls);
    direct.server_selection_timeout = Some(Duration::from_secs(1));
    standing(&Client::with_options(direct)?).await
}

async fn prepare(database: &Database) -> anyhow::Result<()> {
    let layout = database.collection::<Document>(LAYOUT);
    let raise = doc! { "$max": { "format": i64::from(FORMAT) } };
    let before = layout
        .find_one_and_update(doc! { "_id": "layout" }, raise)
        .upsert(true)
        .await?;
    let format = before.and_then(|it| {
        it.get_i64("format")
            .or(it.get_i32("format").map(i64::from))
            .ok()
    });
    if let Some(format) = format.filter(|format| *format > FORMAT.into()) {
        bail!(
            "it has format {format}, from a newer release, and this one reads up to format {FORMAT}; upgrade countersign"
        );
    }
    let sparse = |field: &str, expire_after: Option<Duration>| {
        let options = IndexOptions::builder()
            .sparse(true)
            .expire_after(expire_after)
            .build();
        IndexModel::builder()
            .keys(doc! { field: 1 })
            .options(options)
            .build()
    };
    let indexes = [
        sparse("index", None),
        sparse("expires_at", Some(Duration::ZERO)),
    ];
    database
        .collection::<Document>(RECORDS)
        .create_indexes(indexes)
        .await?;
    Ok(())
}

fn explain(error: &anyhow::Error) -> String {
    const UNAUTHORIZED: i32 = 13;
    match error.downcast_ref::<Error>().map(|error| &*error.kind) {
        None => error.to_string(),
        Some(ErrorKind::Authentication { .. }) => {
            "it refused the credentials; check the user, the password and authSource in the URI"
                .into()
        }
        Some(ErrorKind::Command(refusal)) if refusal.code == UNAUTHORIZED => {
            "access was refused; put a user with the role readWrite on this database in the URI"
                .into()
        }
        Some(ErrorKind::ServerSelection { message, .. }) => format!(
            "no primary can be reached. Check that mongod is running there; if it is behind a forwarded port, \
             add ?directConnection=true to the URI\n  {message}"
        ),
        Some(kind) => kind.to_string(),
    }
}
