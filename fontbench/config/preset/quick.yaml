# @package _global_
# the default: the starter pack at 64 px; minutes on two cores
scored: 50
trainer:
  images: 20000
  batch: 8
