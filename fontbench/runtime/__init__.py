"""Devices, processes, compilation, pretrained weights and progress bars."""
