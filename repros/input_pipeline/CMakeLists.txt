perfrepro_add_repro(input_pipeline SOURCES repro.cpp corpus.cpp jpeg.cpp tfrecord.cpp
                    LABELS founding input model slow MIN_TORCH 1.7 PACKAGES JPEG LIBRARIES JPEG::JPEG
                    SUMMARY "JPEG files against TFRecord shards, beside an EfficientNet-B4 step")
