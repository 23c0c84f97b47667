perfrepro_add_repro(resnet50_frameworks
                    COMPARE pytorch_batch4 resnet50_torch.py/train_batch4
                            tensorflow_batch4 resnet50_tensorflow.py/train_batch4@tensorflow-2.22
                    WITH torchvision LABELS frameworks slow DEVICE cpu THREADS 2
                    SUMMARY "ResNet-50, claimed to train faster in PyTorch than in TensorFlow")
