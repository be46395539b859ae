# Images: 384 numbers from the small DINOv2.
dinov2:
  model: facebook/dinov2-small
