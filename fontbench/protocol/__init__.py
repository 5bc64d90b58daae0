"""What is trained on, what is given at test time and what is scored."""
