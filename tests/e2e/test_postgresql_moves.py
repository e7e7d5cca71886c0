"""Moving a store to and from PostgreSQL."""

from daemon import Daemon, Destination
from postgres import on, shared_server
from stores import exported, query
from test_upgrade import archived
from traffic import site, unbroken_run, vitals, wait_for_last, ward_feed

VIEWS = ["results ORDER BY number", "current_scores ORDER BY number",
         "deliveries ORDER BY result_number"]


def test_a_site_moves_to_postgresql_and_back_with_all_that_it_has(tmp_path):
    feed = ward_feed(300)
    with Destination(listening=False) as ward:
        homes = [Daemon(tmp_path / "old", site(ward)),
                 Daemon(tmp_path / "server", on(shared_server().place(tmp_path), site(ward))),
                 Daemon(tmp_path / "new", site(ward))]
        for turn, (old, new) in enumerate(zip(homes, homes[1:])):
            with old:
                old.feed(feed[:100 * (turn + 1)])
            old.acuity("backup", copy := old.folder / "copy.db")
            new.acuity("restore", copy)
            assert exported(new, "--audit") == exported(old, "--audit")
            for view in VIEWS:
                assert query(new, f"SELECT * FROM {view}") == query(old, f"SELECT * FROM {view}")
        ward.start()
        with new:
            new.feed(feed)
            assert wait_for_last(ward) == unbroken_run(tmp_path, feed)


def test_a_backup_from_version_1_can_be_restored_into_postgresql(tmp_path):
    (backup := tmp_path / "backup.db").write_bytes(archived()["backup.db"])
    homes = [Daemon(tmp_path / "file"),
             Daemon(tmp_path / "server", on(shared_server().place(tmp_path)))]
    for home in homes:
        home.acuity("restore", backup)
    assert exported(homes[0], "--audit") == exported(homes[1], "--audit") != []
    assert homes[0].stored_ids() == homes[1].stored_ids()


def test_a_move_without_a_restore_does_not_start_afresh(tmp_path):
    address = shared_server().place(tmp_path)
    with Daemon(tmp_path) as daemon:
        daemon.feed([vitals(1)])
    daemon.configure(on(address))
    with daemon:
        assert not daemon.is_active() and "move it with 'acuity backup'" in daemon.log()
        daemon.configure({})
        daemon.acuity("backup", tmp_path / "copy.db")
    daemon.configure(on(address))
    daemon.acuity("restore", tmp_path / "copy.db")
    with daemon:
        daemon.feed([vitals(2)])
    daemon.configure({})
    assert daemon.spawn().wait() == 1 and "last used a store in PostgreSQL" in daemon.log()


def test_a_site_does_not_join_an_empty_store_that_another_machine_has_begun(tmp_path):
    address = shared_server().place(tmp_path)
    with Daemon(tmp_path / "old") as old, Daemon(tmp_path / "new", on(address)):
        old.feed([vitals(1)])
    old.configure(on(address))
    with old:
        assert not old.is_active() and "lacks the messages of the store in" in old.log()
