#include "store/tables/schema.h"

enum { APPLICATION_ID = 0x41435459 /* "ACTY" */ };

/* `mentions` indexes messages by patient, `identities` holds the numbers and wards that results
 * name, `records` is patient state, `outbox` is the queues, and `retained` is what retention has
 * had to keep. Times are seconds since 1970. A row's last column is a checksum of the others
 * (row.h), and `sealed` columns are encrypted (seal.h).
 *
 * Rows of `keys` and `identities` are added in order, and are never deleted or resized. So the
 * database never moves one, and overwriting it leaves no copy behind. No index may hold their
 * secrets or their text. */
static const char tables[] =
    "CREATE TABLE state (id {int} PRIMARY KEY, run {int}, last_message {int}, last_result {int},"
    "  last_indexed {int}, jobs {int}, refused {int}, quarantined {int}, conflicts {int},"
    "  first_live_day {int}, feed_time {int}, messages_expired {int}, results_expired {int},"
    "  fingerprints_expired {int}, checksum {int});"

    "CREATE TABLE keys (number {int} PRIMARY KEY, owner {int}, live {int}, secret {bytes},"
    "  checksum {int});"
    "CREATE INDEX keys_by_owner ON keys (owner) WHERE owner IS NOT NULL AND live = 1;"
    "CREATE INDEX spare_keys ON keys (number) WHERE owner IS NULL AND live = 0;"
    "{unsampled keys ALTER secret};"

    "CREATE TABLE identities (number {int} PRIMARY KEY, patient_key {int}, live {int},"
    "  patient TEXT, authority TEXT, visit TEXT, ward TEXT, checksum {int});"
    "CREATE INDEX identities_by_patient ON identities (patient_key, number);"
    "{unsampled identities ALTER patient}; {unsampled identities ALTER visit};"

    "CREATE TABLE records (key {int} PRIMARY KEY, sealed {bytes}, checksum {int});"

    "CREATE TABLE messages (number {int} PRIMARY KEY, received {int}, sent {int}, flags {int},"
    "  doubts {int}, cause {int}, version TEXT, configuration {int}, fingerprint_0 {int},"
    "  fingerprint_1 {int}, content_time {int}, first_result {int}, result_count {int},"
    "  patients {bytes}, sealed {bytes}, checksum {int});"

    "CREATE TABLE mentions (patient_key {int}, message {int}, checksum {int},"
    "  PRIMARY KEY (patient_key, message)) {clustered};"

    /* An alert is a row with its kind in `alert`, and the id of its result in `alert_for`. */
    "CREATE TABLE stored_results (number {int} PRIMARY KEY, message {int}, made {int},"
    "  patient_key {int}, visit_key {int}, identity {int}, id TEXT, replaces TEXT, score TEXT,"
    "  time {int}, status TEXT, value {int}, value_max {int}, probability {real}, band TEXT,"
    "  escalates {int}, historical {int}, alert TEXT, alert_for TEXT, sealed {bytes},"
    "  checksum {int});"
    "CREATE INDEX replacements ON stored_results (replaces) WHERE replaces IS NOT NULL;"

    "CREATE TABLE destinations (number {int} PRIMARY KEY, route_key {int}, name TEXT,"
    "  last_position {int}, waiting {int}, parked {int}, checksum {int});"

    "CREATE TABLE stored_deliveries (result {int}, destination {int}, state {int},"
    "  position {int}, changed {int}, parkings {int}, sealed_reason {bytes}, checksum {int},"
    "  PRIMARY KEY (result, destination)) {clustered};"

    "CREATE TABLE outbox (place {int} PRIMARY KEY, result {int}, id TEXT, patient_key {int},"
    "  since {int}, parkings {int}, sealed {bytes}, checksum {int});"

    "CREATE TABLE retained (kind {int}, message {int}, checksum {int},"
    "  PRIMARY KEY (kind, message)) {clustered};"

    "CREATE TABLE damage (in_table TEXT, number {int}, checksum {int},"
    "  PRIMARY KEY (in_table, number)) {clustered};"

    /* `identity` is the key of the patient, as `patient_key` is elsewhere. */
    "CREATE TABLE audit (number {int} PRIMARY KEY, time {int}, login TEXT, command TEXT,"
    "  identity {int}, checksum {int});";

static const char views[] =
    "CREATE VIEW results AS SELECT r.number, r.id, r.score, i.patient,"
    "  NULLIF(i.authority, '') AS authority, NULLIF(i.visit, '') AS visit,"
    "  NULLIF(i.ward, '') AS ward, {time r.time} AS time, r.status, r.value, r.value_max,"
    "  r.probability, r.band, r.escalates, r.historical, r.replaces,"
    "  (SELECT max(later.id) FROM stored_results later WHERE later.replaces = r.id) AS replaced_by,"
    "  {time r.made} AS made, r.patient_key, r.visit_key"
    " FROM stored_results r LEFT JOIN identities i ON i.number = r.identity WHERE r.alert IS NULL;"

    /* A visit keeps its key through a merge. Results of format 1 have none, and borrow that of any
     * later one under the same numbers. One that is timed in the future counts from its making. */
    "CREATE VIEW current_scores AS WITH standing AS ("
    "  SELECT *, coalesce(visit_key, max(visit_key) OVER (PARTITION BY patient_key, visit)) AS stay"
    "  FROM results WHERE replaced_by IS NULL AND status <> 'withdrawn'),"
    " ranked AS ("
    "  SELECT *, row_number() OVER ("
    "    PARTITION BY score, coalesce(stay, -patient_key), CASE WHEN stay IS NULL THEN visit END"
    "    ORDER BY CASE WHEN time < made THEN time ELSE made END DESC, number DESC) AS newest"
    "  FROM standing)"
    " SELECT number, id, score, patient, authority, visit, ward, time, status, value, value_max,"
    "  probability, band, escalates, historical, made FROM ranked WHERE newest = 1;"

    "CREATE VIEW deliveries AS SELECT r.id AS result_id, t.name AS destination,"
    "  CASE d.state WHEN 0 THEN 'waiting' WHEN 1 THEN 'delivered' WHEN 2 THEN 'parked'"
    "               ELSE 'dropped' END AS state,"
    "  {time r.made} AS queued, CASE d.state WHEN 1 THEN {time d.changed} END AS acknowledged,"
    "  d.parkings, r.alert, r.number AS result_number"
    " FROM stored_deliveries d JOIN stored_results r ON r.number = d.result"
    "  JOIN destinations t ON t.number = d.destination;";

void schema_create(struct database *db)
{
    db_set_label(db, (struct db_label){APPLICATION_ID, STORE_FORMAT});
    db_script(db, tables);
    db_script(db, views);
}

int64_t schema_format(struct database *db, const char *path, struct error *err)
{
    struct db_label label = db_label(db);

    if (label.application != APPLICATION_ID || label.format < 1)
        db_damaged(db, "it is not an acuityd store");
    if (!db_check(db, err))
        return 0;
    if (label.format <= STORE_FORMAT)
        return label.format;
    error_set(err, "%s was written by a newer acuityd: its format is %lld, and this one reads %d",
              path, (long long)label.format, STORE_FORMAT);
    return 0;
}
