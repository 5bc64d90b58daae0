# @package _global_
# open_v2 at 128 px: each method's published recipe and schedule; for a GPU
defaults:
  - override /data: open_v2
  - override /recipe: published
data:
  size: 128
