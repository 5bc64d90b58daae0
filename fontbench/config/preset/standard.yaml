# @package _global_
# open_v2 at 128 px: published widths, the short recipe, 500,000 images; for a GPU
defaults:
  - override /data: open_v2
scored: 500
data:
  size: 128
recipe:
  narrow: false
trainer:
  images: 500000
  batch: 32
