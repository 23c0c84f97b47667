"""Records a workload's calls as code, for ops/reduce/recording.cpp. No data is recorded."""
