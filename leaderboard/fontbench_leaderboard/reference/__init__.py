"""The bundled reference results: the jobs that produce them, and their export."""
