"""The geometry of a template page, in millimetres from the top left of its printed area.

Users keep filled pages, so these values never change. A new layout needs a new `SIGNATURE`.
"""

import cv2

SIGNATURE = b"fb1\0"  # prefix of the QR code, which then lists the page's characters in UTF-16
WIDTH, HEIGHT = 190, 260  # fits A4 and US Letter
MARKER_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_50)
MARKER_SIZE = 10
MARKER_ORIGINS = (
    (0, 0),
    (WIDTH - MARKER_SIZE, 0),
    (WIDTH - MARKER_SIZE, HEIGHT - MARKER_SIZE),
    (0, HEIGHT - MARKER_SIZE),
)
CORNER_NAMES = ("top left", "top right", "bottom right", "bottom left")
QR_CODE_SIZE, QR_CODE_ORIGIN = 38, (135, 0)
COLUMN_COUNT, CELL_COUNT = 10, 100
BOX_SIZE, LABEL_HEIGHT = 16.6, 4.2


def get_box_origin(cell_index: int) -> tuple[float, float]:
    row, column = divmod(cell_index, COLUMN_COUNT)
    left = column * (WIDTH - BOX_SIZE) / (COLUMN_COUNT - 1)
    return left, 40.5 + LABEL_HEIGHT + row * (BOX_SIZE + LABEL_HEIGHT)
