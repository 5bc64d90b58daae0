from hypothesis import given
from hypothesis import strategies as st

from fontbench.errors import UserError
from fontbench_datasets.user_fonts.official_layout import read_layout


@given(
    st.sampled_from(["train_unis.json", "cr_mapping.json"]),
    st.lists(st.sampled_from([*"[]{}:,", '"4E00"', '"D800"', "1", "null"])),
)
def test_any_official_file_is_read_or_refused(tmp_path_factory, name, tokens):
    directory = tmp_path_factory.mktemp("official")
    (directory / name).write_text("".join(tokens))
    try:
        assert read_layout(directory).seen in ("", "一")
    except UserError as error:
        assert name in str(error)
