perfrepro_add_repro(efficientnet_frameworks
                    COMPARE pytorch_batch1 efficientnet_torch.py/train_batch1@xla-2.9
                            lightning_batch1 efficientnet_lightning.py/train_batch1@xla-2.9
                            pytorch_xla_batch1 efficientnet_xla.py/train_batch1@xla-2.9
                            tensorflow_xla_batch1 efficientnet_tensorflow.py/train_batch1@tensorflow-2.22
                    LABELS frameworks slow DEVICE cpu THREADS 2
                    SUMMARY "EfficientNet-B4, claimed to train ten times slower on PyTorch/XLA than on TensorFlow")
