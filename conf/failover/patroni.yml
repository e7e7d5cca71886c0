# Patroni for the first of three database machines, with etcd on the same three.
# Change the name, the addresses and the passwords; docs/failover.md explains the rest.
scope: acuityd
name: db1

restapi:
  listen: 10.1.2.21:8008
  connect_address: 10.1.2.21:8008

etcd3:
  hosts: [10.1.2.21:2379, 10.1.2.22:2379, 10.1.2.23:2379]

bootstrap:
  dcs:
    # A lost leader is replaced after ttl seconds, of which 20 is the least that Patroni allows.
    ttl: 20
    loop_wait: 2
    retry_timeout: 5
    # A commit waits for a standby, even while there is none, and only that standby is promoted.
    synchronous_mode: true
    synchronous_mode_strict: true
    postgresql:
      use_pg_rewind: true
  initdb: [data-checksums, {encoding: UTF8}]
  pg_hba:
    - hostssl all all 10.1.2.0/24 scram-sha-256
    - hostssl replication replicator 10.1.2.0/24 scram-sha-256

postgresql:
  listen: 10.1.2.21:5432
  connect_address: 10.1.2.21:5432
  bin_dir: /usr/lib/postgresql/15/bin
  data_dir: /var/lib/postgresql/acuityd
  pgpass: /var/lib/postgresql/acuityd.pgpass
  authentication:
    superuser: {username: postgres, password: change-this}
    replication: {username: replicator, password: change-this-too}
  parameters:
    ssl: "on"
    ssl_cert_file: /etc/patroni/db1.pem
    ssl_key_file: /etc/patroni/db1.key
