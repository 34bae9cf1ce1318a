from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, in which `fixtures/` and `docs/` are the project's."""
    for name in ("fixtures", "docs", "README.md"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
