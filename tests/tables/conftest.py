import pytest

from plainfit import read_table


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table [1].csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


@pytest.fixture
def column(read):
    def column(*cells, **options):
        rows = "".join(f"{cell}\tk\n" for cell in cells)
        return read(f"x\tother\n{rows}", **options)["x"].to_list()

    return column
