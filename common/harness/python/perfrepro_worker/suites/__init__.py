"""Sources of spans: programs that consist of named cases."""
