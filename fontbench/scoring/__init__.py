"""The metric interface, and the evaluator that scores saved glyphs."""
