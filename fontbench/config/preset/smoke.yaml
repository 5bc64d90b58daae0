# @package _global_
# seconds, with no download; for tests, never ranked
defaults:
  - override /data: corner
scored: 6
metrics: l1,rmse,ssim,legibility
recipe:
  pretrained: false
trainer:
  images: 32
  batch: 4
  previews: 1
