"""The owner's pages, display code only. User text goes through `markup.render_template`, never Markdown."""
