perfrepro_add_repro(input_frameworks
                    COMPARE pytorch_files loader_torch.py/files
                            pytorch_records loader_torch.py/records
                            tensorflow_files loader_tensorflow.py/files@tensorflow-2.22
                            tensorflow_records loader_tensorflow.py/records@tensorflow-2.22
                    WITH pillow tfrecord==1.14.6  # its last wheel, 1.14.4, fails with a current protobuf
                    LABELS frameworks slow DEVICE cpu THREADS 2
                    SUMMARY "JPEG files and TFRecords, through PyTorch's DataLoader and through tf.data")
