from support.reports import FONT_SCORES, read_ufuc_rows, write_result

SPECIAL_CHARACTERS = r"=cmd|' /C'!A0 <b>_x_ & 50% #1 $a^b$ \input{x} ~ [y] 永"


def test_names_are_escaped(cli):
    write_result("a", SPECIAL_CHARACTERS + "\x1b[2J\n", FONT_SCORES)
    assert read_ufuc_rows(cli)[0]["model"].startswith("'=cmd")
    assert "\x1b" not in cli("report").out
    assert r"=cmd\|' /C'\!A0 \<b\>\_x\_" in cli("report", "format=md").out
    assert r"\textbackslash{}input\{x\}" in cli("report", "format=latex").out
