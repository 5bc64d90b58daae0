import numpy as np
import pypdfium2

from fontbench.glyphs.grid import Label, compute_grid_layout, render_grid
from fontbench.glyphs.grid_pdf import PAGE_WIDTH, write_grid_pdf


def test_a_pdf_page_has_the_pixels_of_the_png(tmp_path):
    glyphs = np.random.default_rng(0).integers(256, size=(3, 4, 4), dtype=np.uint8).repeat(8, 1).repeat(8, 2)
    blocks = [[[Label("(a) \\", 60), *glyphs, None, glyphs[0]]], [[glyphs[2]], [glyphs[1], glyphs[1]]]]
    layout = compute_grid_layout(blocks, 32)
    write_grid_pdf(tmp_path / "a.pdf", [layout, layout])
    expected = np.asarray(render_grid(blocks, 32).convert("L"))
    for page in pypdfium2.PdfDocument(tmp_path / "a.pdf"):
        actual = page.render(scale=layout.width / PAGE_WIDTH, grayscale=True).to_numpy().squeeze()
        for left, top, _ in layout.glyphs:
            centres = np.s_[top + 4 : top + 32 : 8, left + 4 : left + 32 : 8]
            assert np.abs(actual[centres].astype(int) - expected[centres]).max() <= 1
        assert page.get_textpage().get_text_range() == "(a) \\"


def test_a_repeated_glyph_is_stored_once(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    write_grid_pdf(tmp_path / "a.pdf", [compute_grid_layout([[[noise.copy()] * 30] * 30], 64)] * 3)
    assert (tmp_path / "a.pdf").stat().st_size < 6 * noise.nbytes
