"""What runs inside Triton, beside the models. Without a GPU it runs on the CPU."""
