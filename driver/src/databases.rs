//! Tells whether a service on this machine is a database, without sending it anything.

use std::path::Path;

use crate::process_info;

pub(crate) struct Database {
    pub name: &'static str,
    /// The starts of the names of its programs, of its users and of its sockets' files.
    words: &'static [&'static str],
    ports: &'static [u16],
    pub speaks_http: bool,
}

const fn binary(
    name: &'static str,
    words: &'static [&'static str],
    ports: &'static [u16],
) -> Database {
    Database { name, words, ports, speaks_http: false }
}

const fn over_http(
    name: &'static str,
    words: &'static [&'static str],
    ports: &'static [u16],
) -> Database {
    Database { name, words, ports, speaks_http: true }
}

static DATABASES: [Database; 15] = [
    binary("PostgreSQL", &["postgres", "postmaster", "pgbouncer", ".s.PGSQL."], &[5432, 6432]),
    binary("MySQL", &["mysql", "mariadb"], &[3306, 33060]),
    binary("Redis", &["redis", "valkey", "keydb", "dragonfly"], &[6379]),
    binary("MongoDB", &["mongo"], &[27017, 27018, 27019]),
    binary("SQL Server", &["sqlservr", "mssql"], &[1433]),
    binary("Oracle", &["tnslsnr"], &[1521]),
    binary("CockroachDB", &["cockroach"], &[26257]),
    binary("Cassandra", &["cassandra", "scylla"], &[9042]),
    binary("Memcached", &["memcache"], &[11211]),
    binary("RabbitMQ", &["rabbitmq"], &[5672]),
    binary("Kafka", &["kafka", "redpanda"], &[9092]),
    over_http("Neo4j", &["neo4j"], &[7474, 7687]),
    over_http("Elasticsearch", &["elasticsearch", "opensearch"], &[9200]),
    over_http("CouchDB", &["couchdb"], &[5984]),
    over_http("ClickHouse", &["clickhouse"], &[8123]),
];

impl Database {
    /// The database that listens on a loopback `port`. Its program tells, or its user if the program can't
    /// be seen, or the port's number: the one inside the container, if a proxy forwards to that.
    pub(crate) fn at_port(port: u16) -> Option<&'static Self> {
        let usual = |port: u16| DATABASES.iter().find(|database| database.ports.contains(&port));
        let owner = process_info::owner_of_port(port);
        let named = owner.and_then(|name| Self::named(&name));
        named.or_else(|| usual(port_in_container(port).unwrap_or(port)))
    }

    /// The database that listens on the Unix socket at `path`.
    pub(crate) fn at_socket(path: &Path) -> Option<&'static Self> {
        path.iter().rev().take(2).find_map(|name| Self::named(name.to_str()?))
    }

    fn named(name: &str) -> Option<&'static Self> {
        DATABASES.iter().find(|database| database.words.iter().any(|word| name.starts_with(word)))
    }
}

/// The port to which `docker-proxy` forwards the machine's `port`.
fn port_in_container(port: u16) -> Option<u16> {
    process_info::processes().find_map(|process| {
        let words = process_info::arguments(process);
        let value_of = |flag: &str| words.iter().skip_while(|it| *it != flag).nth(1)?.parse().ok();
        value_of("-container-port").filter(|_| value_of("-host-port") == Some(port))
    })
}
