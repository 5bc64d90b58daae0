"""For designers: from a page of handwritten characters to an installable font."""

from fontbench.plugins import CommandEntry, PageEntry, hookimpl


@hookimpl
def fontbench_commands() -> list[CommandEntry]:
    return [
        CommandEntry(
            name="template",
            usage="out=template.pdf [count=100 | text=…] [latin=false] [paper=a4|letter] [replace=true]",
            summary="write a printable template of the characters to handwrite",
            target="fontbench_designer.commands.template:run_command",
        ),
        CommandEntry(
            name="generate",
            usage="references=PATH out=X.ttf [chars=gb2312-1 | text=…] [run=DIR|NAME] [content=FONT]",
            summary="make a font from glyph images, scanned templates or an incomplete font",
            target="fontbench_designer.commands.generate:run_command",
        ),
    ]


@hookimpl
def fontbench_pages() -> list[PageEntry]:
    return [
        PageEntry(
            name="font",
            title="Make a font",
            summary="from photos of a filled template to a font, in the browser",
            target="fontbench_designer.page.view:render_page",
        )
    ]
