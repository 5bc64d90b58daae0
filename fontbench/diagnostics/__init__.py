"""Conformance checks and throughput measurements of a method."""
