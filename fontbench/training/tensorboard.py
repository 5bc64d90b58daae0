"""A run's scalars and sample grids, as TensorBoard events.

They are appended as they come. TensorBoard's own writer has a thread, which hangs or hides the cause
when the disk is full.
"""

import time
from pathlib import Path
from typing import Any

from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from fontbench.files import attach_filename_to_errors
from fontbench.glyphs.grid import encode_png
from fontbench.runtime import distributed


class TensorBoardLogger:
    def __init__(self, directory: Path, image_count: int) -> None:
        self._path = directory / f"events.out.tfevents.{time.time_ns()}"
        self._append_event(file_version="brain.Event:2")
        # Readers drop the later points of an attempt that was killed.
        self._append_event(step=image_count + 1, session_log=SessionLog(status=SessionLog.START))

    def log_scalar(self, name: str, value: float, image_count: int) -> None:
        self._append_event(
            step=image_count, summary=Summary(value=[Summary.Value(tag=name, simple_value=value)])
        )

    def log_image(self, name: str, image: Image.Image, image_count: int) -> None:
        encoded = Summary.Image(
            height=image.height, width=image.width, colorspace=3, encoded_image_string=encode_png(image)
        )
        self._append_event(step=image_count, summary=Summary(value=[Summary.Value(tag=name, image=encoded)]))

    def _append_event(self, **fields: Any) -> None:
        if distributed.is_main_process():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with attach_filename_to_errors(self._path), self._path.open("ab") as file:
                RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
