"""The metric `stroke_errors`: extracts strokes, registers them to the ground truth's, and counts errors."""
