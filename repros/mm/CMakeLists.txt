perfrepro_add_repro(mm SOURCES repro.cpp LABELS catalogue control DEVICE cpu THREADS 1
                    SUMMARY "a control that should hold still from release to release")
