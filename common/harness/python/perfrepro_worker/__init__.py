"""What runs inside a stack's own interpreter. It keeps to Python 3.6 and PyTorch 1.2."""
