# @package _global_
# open_v2 at 64 px: narrow networks, the short recipe, 80,000 images; an hour or two on a CPU
defaults:
  - override /data: open_v2
scored: 100
data:
  size: 64
trainer:
  images: 80000
  batch: 8
