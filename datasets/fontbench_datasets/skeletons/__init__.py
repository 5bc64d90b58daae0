"""The GB2312 skeletons of four open faces, which supply the strokes of characters that a data set lacks."""
