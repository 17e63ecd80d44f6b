"""Sealing reads a run's records on several threads."""

from concurrent.futures import ThreadPoolExecutor

from spatialboard.packing.journal import Journal


def test_each_thread_gets_the_record_that_it_asked_for(tmp_path):
    journal = Journal(tmp_path / "a.journal", {}, resume=None)
    records = [bytes([position]) * 20_000 for position in range(50)]
    for position, record in enumerate(records):
        journal.append(position, record)

    def wrong(start):
        return sum(journal.read(at % 50) != records[at % 50] for at in range(start, start + 2000))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(wrong, range(4))) == [0] * 4
    journal.close()
