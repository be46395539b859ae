# Images: 512 numbers from a ResNet-18 that was trained on ImageNet. The default.
resnet18:
  model: microsoft/resnet-18
