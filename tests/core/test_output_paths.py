from pathlib import Path

import pytest

from fontbench.errors import UserError
from fontbench.output_paths import check_overwrite, require_output_path


def test_the_suffix_is_required_in_any_case():
    assert require_output_path(Path("a.PDF"), (".pdf",)) == Path("a.PDF")
    for path in (None, Path("a.png")):
        with pytest.raises(UserError, match=r"ending in \.pdf"):
            require_output_path(path, (".pdf",))


def test_a_file_is_overwritten_only_with_replace():
    (path := Path("a.pdf")).touch()
    check_overwrite(path, True)
    with pytest.raises(UserError, match="add replace=true"):
        check_overwrite(path, False)


@pytest.mark.parametrize("replace", [False, True])
def test_a_directory_without_the_marker_is_never_overwritten(replace):
    (path := Path("a.ufo")).mkdir()
    with pytest.raises(UserError, match="is a directory") as error:
        check_overwrite(path, replace, directory_marker="metainfo.plist")
    assert "replace=true" not in str(error.value)
    (path / "metainfo.plist").touch()
    check_overwrite(path, True, directory_marker="metainfo.plist")
