import pytest

from foldwise.store.db.schema import DatasetRow
from foldwise.store.errors import Unavailable
from foldwise.store.files import table_files
from foldwise.tables import read_table


@pytest.mark.parametrize("reader", ["open_mapped", "ParquetFile"])
def test_a_file_damaged_between_its_check_and_its_reading_is_a_fault_of_storage(store, tmp_path, monkeypatch, reader):
    (tmp_path / "table.csv").write_text("x,y\n1,2\n3,4\n")
    table = read_table(tmp_path / "table.csv")
    row = DatasetRow(id="dataset_1", profile=table.profile.model_dump_json())
    with table_files.staged_table(store, table) as staged:
        row.bytes = staged.bytes
        table_files.publish(store, staged, row)
    if reader == "ParquetFile":
        row.id = "dataset_2"  # It has no cached copy, so the stored file is read.
    module = table_files.pq if reader == "ParquetFile" else table_files
    read = getattr(module, reader)

    def damage_and_read(path, *more):
        path.write_bytes(path.read_bytes()[:20])
        return read(path, *more)

    monkeypatch.setattr(module, reader, damage_and_read)
    with pytest.raises(Unavailable):
        table_files.open_table_and_file(store, row)
    monkeypatch.setattr(module, reader, read)
    if reader == "open_mapped":
        assert table_files.open_table_and_file(store, row)[0].data.equals(table.data)
